"""Changes to a whole document: renaming an entry, and merging two sets of edits."""
