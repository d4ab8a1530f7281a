"""Exact answers about all inputs at once: `analyzer` checks one rulebook, and `diffs` compares two.

`axes` cuts each column's values into atoms: sets of values that no cell tells apart. A set of atoms is a bit
mask, and a mask for each column is a box, so each rule is a box in a finite `space`. Sets of rules are
bitsets too. Every question is reduced to the one that `search` answers: which part of a box do some rules
leave uncovered?
"""
