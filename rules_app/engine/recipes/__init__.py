"""Recipes: the common facts as typed values, so that menus can build them and pages can put them in words.

A rulebook stores only expressions. `kinds` has the recipes, each of which writes its expression from the
`operands`. `reading` finds the recipe in an expression's tree, and `sentences` words it with labels. `shapes`
says which keys and types an operand has. The console's menus use the names below.
"""

from .kinds import (
    CALENDAR_DAYS,
    COMPARISONS,
    SECONDS_IN,
    TEXT_TESTS,
    Arithmetic,
    Compare,
    Condition,
    Copy,
    Elapsed,
    Exists,
    Limit,
    Measure,
    OverList,
    PastActions,
    Recipe,
    gives_number,
)
from .operands import ELEMENT, NOW, Constant, Operand, Path, is_name
from .sentences import OPERATOR_WORDS, STEP_WORDS, TIME_WORDS, key_words
from .shapes import UNKNOWN, Shape, Shapes, is_keyed_by_ids, shape_of_sample
