"""CEL with exact numbers, which reads a name only when it needs the value.

The CEL library checks an expression, and runs the functions on text and times (`library`). Its numbers
are binary and it takes all inputs at once, so the rest is done here: `syntax` makes a tree, and `program`
compiles that into closures over `functions` and `numbers`. The tests compare the two.
"""
