"""Recipes: the common facts as typed values, so that menus can build them and pages can put them in words.

A rulebook stores only expressions. `kinds` has the recipes, each of which writes its expression from the
`operands`. `reading` finds the recipe in an expression's tree, and `sentences` words it with labels.
"""
