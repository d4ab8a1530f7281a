"""Checking that a value came from the customer, or from a result shown to them, and not from a model.

`check` walks a call's values and looks for each in `sources`. `wording`, `quantities`, `moments` and
`standard_codes` know the forms that a value may take there, and `arithmetic` what may be worked out from it.
`echoes` takes out of a result what it only repeats.
"""

from .check import appears_in, check_evidence, members
from .sources import Answered, Sources, leaves
from .wording import is_retold, says_whether

__all__ = [
    "Answered",
    "Sources",
    "appears_in",
    "check_evidence",
    "is_retold",
    "leaves",
    "members",
    "says_whether",
]
