"""Imports a DMN decision table as an equivalent first-match table, and exports with the hit policy FIRST.

To read, `elements` parses the XML, `decisions` finds the table, `tables` reads its columns and rows,
`policies` orders them, and `reader` builds the rulebook. `extension` holds what DMN cannot express.
"""

from .reader import read
from .writer import write
