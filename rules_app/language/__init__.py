"""Understanding and speaking. No Django and no database; `openai` and scikit-learn load on first use."""

from .dialects import Endpoint
from .dialogue import Dialogue, Understanding
from .evidence import check_evidence
from .grounds import inferred_values, is_spoken_of, only_inquires
from .intents import intents_of
from .model import JOB_SECONDS, Model, for_the_record
from .offers import Offer, fits_ids, ids_in, scalars
from .planner import FINISH, choose_actions, plan_step
from .questions import Asked, judge_question
from .reworded_replies import Phrased, phrase
from .sensitive import sensitive_matches
from .understanding import understand
from .yes_or_no import (
    Verdict,
    agrees_to_withdraw,
    judge,
    leans_yes,
    refuses,
    takes_back,
    withdraws,
    withdraws_by_name,
)

__all__ = [
    "FINISH",
    "JOB_SECONDS",
    "Asked",
    "Dialogue",
    "Endpoint",
    "Model",
    "Offer",
    "Phrased",
    "Understanding",
    "Verdict",
    "agrees_to_withdraw",
    "check_evidence",
    "choose_actions",
    "fits_ids",
    "for_the_record",
    "ids_in",
    "inferred_values",
    "intents_of",
    "is_spoken_of",
    "judge",
    "judge_question",
    "leans_yes",
    "only_inquires",
    "phrase",
    "plan_step",
    "refuses",
    "scalars",
    "sensitive_matches",
    "takes_back",
    "understand",
    "withdraws",
    "withdraws_by_name",
]
