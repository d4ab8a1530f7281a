"""Understanding and speaking. No Django and no database; `openai` and scikit-learn load on first use."""

from .dialects import Endpoint
from .dialogue import Dialogue, Understanding
from .evidence import check_evidence
from .judging import judge, leans_yes, withdraws
from .model import Model
from .phrasing import Phrased, phrase
from .sensitive import sensitive_matches
from .understanding import understand

__all__ = [
    "Dialogue",
    "Endpoint",
    "Model",
    "Phrased",
    "Understanding",
    "check_evidence",
    "judge",
    "leans_yes",
    "phrase",
    "sensitive_matches",
    "understand",
    "withdraws",
]
