"""Imports a GoRules decision model (JDM).

`graph` reads its nodes and edges, `cells` reads a table, and `reader` follows the data through the graph.
"""
