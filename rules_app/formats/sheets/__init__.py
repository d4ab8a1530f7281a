"""Converts between a rulebook and rows of cells, for CSV, XLSX and the clipboard.

To read, `delimited`, `workbook` or `clipboard` makes a `Sheet`, `frames` finds its header row, and `reader`
builds the document. To write, `writer` makes a `Page` for each sheet.
"""
