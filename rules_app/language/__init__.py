"""Understanding and speaking. No Django and no database; `openai` and scikit-learn load on first use."""

from .dialects import Endpoint
from .dialogue import Dialogue, Understanding
from .evidence import check_evidence
from .intents import intents_of
from .judging import judge, leans_yes, withdraws
from .model import JOB_SECONDS, Model, for_the_record
from .phrasing import Phrased, phrase
from .planning import FINISH, choose_actions, plan_step
from .sensitive import sensitive_matches
from .understanding import understand

__all__ = [
    "FINISH",
    "JOB_SECONDS",
    "Dialogue",
    "Endpoint",
    "Model",
    "Phrased",
    "Understanding",
    "check_evidence",
    "choose_actions",
    "for_the_record",
    "intents_of",
    "judge",
    "leans_yes",
    "phrase",
    "plan_step",
    "sensitive_matches",
    "understand",
    "withdraws",
]
