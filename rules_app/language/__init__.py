"""Natural language: understanding messages, checking evidence, judging consent and wording replies.

It uses neither Django nor the database. `openai` and scikit-learn are imported on first use.
"""

from .dialogue import Dialogue, Understanding
from .evidence import Answered, check_evidence
from .intents import intents_of
from .llm.endpoints import Endpoint
from .llm.model import JOB_SECONDS, Model, for_the_record
from .sensitive import sensitive_matches
from .understanding.reader import understand
