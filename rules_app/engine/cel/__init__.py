"""Expressions in CEL, with exact numbers and lazy inputs: a name is read only when its value is needed.

The CEL library checks an expression, and runs the functions on text and times (see `library`). But its
numbers are binary floats and it needs all inputs up front, so the rest is done here. `syntax` parses an
expression into a tree, and `program` compiles the tree into a Python function that calls `operators`,
`functions` and `runtime`. The tests compare the results with the library's.
"""
