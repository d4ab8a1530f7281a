"""Three-way merges of two people's edits, `mine` and `theirs`, to the `base` that both started from.

`values` merges plain data. `lists` matches the items of two lists and orders the result. `names` detects what
one side renamed, and `shared_names` applies those renames to all three documents. `rulebooks` uses them all
to merge whole documents.
"""
