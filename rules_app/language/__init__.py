"""Natural language: understanding messages, checking evidence, judging consent and wording replies.

It uses neither Django nor the database. `openai` and scikit-learn are imported on first use.
"""

from .consent.offers import Offer, fits_ids, ids_in, scalars
from .consent.questions import Asked, judge_question
from .consent.yes_or_no import (
    Verdict,
    agrees_to_withdraw,
    judge,
    leans_yes,
    refuses,
    takes_back,
    withdraws,
    withdraws_by_name,
)
from .dialogue import Dialogue, Understanding
from .evidence import check_evidence
from .intents import intents_of
from .llm.endpoints import Endpoint
from .llm.model import JOB_SECONDS, Model, for_the_record
from .planner import FINISH, choose_actions, plan_step
from .replies.rewording import Phrased, phrase
from .sensitive import sensitive_matches
from .understanding.inferences import inferred_values, is_spoken_of, only_inquires
from .understanding.reader import understand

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
