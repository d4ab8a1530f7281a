"""Imports a DMN model as a rulebook that gives the same results, and exports a rulebook as one.

To read, `elements` parses the XML, `logic` finds the decision, and `requirements` follows what it requires.
`table_reader` reads each table, and `syntax` and `formulas` each expression. `model` makes fields of them,
`policies` orders the rows, and `document` builds the rulebook. `extension` holds what DMN cannot express.
"""

from .reader import read
from .writer import write
