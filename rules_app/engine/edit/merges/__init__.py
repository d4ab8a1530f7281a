"""Three-way merges: of two people's edits, `mine` and `theirs`, to the `base` that both started from.

`values` merges plain data, and `lists` finds which item of a list is which and where it belongs.
`rulebooks` merges whole documents, after `shared_names` has given all three the same names for things.
`names` finds what a side renamed.
"""
