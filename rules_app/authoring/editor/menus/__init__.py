"""The menus that build an expression from a recipe.

One pass over a recipe's parts both lays out its menus and reads what was chosen in them. The page posts the
choices after each change, and puts the expression that comes back into the form. Only that is ever saved.
"""
