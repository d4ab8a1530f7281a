"""What is proved of a version, worked out once for each revision."""

from hashlib import sha256

from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Version

from .versions import Data, PerRevision, rulebook_of

analysis_of = PerRevision(lambda version: engine.analyze(rulebook_of(version)), size=16)


def refuse_if_blocked(analysis: engine.Analysis) -> None:
    if analysis.blocking:
        raise Refused(
            "It cannot be published until these are mended:", tuple(f.message for f in analysis.blocking)
        )


def _behaviour(version: Version) -> str:
    document: Data = rulebook_of(version).document | {"scenarios": [], "invariants": []}
    return sha256(engine.dump_json(document, sort_keys=True).encode()).hexdigest()


# A digest that a new scenario or invariant leaves alone, since neither changes a decision.
behaviour_of = PerRevision(_behaviour, size=128)
