"""What is proved of a version, worked out once for each revision."""

from rules_app import engine
from rules_app.errors import Refused
from rules_app.storage import PerRevision, rulebook_of

analysis_of = PerRevision(lambda version: engine.analyze(rulebook_of(version)), size=16)


def refuse_if_blocked(analysis: engine.Analysis) -> None:
    if analysis.blocking:
        raise Refused(
            "It cannot be published until these are mended:", tuple(f.message for f in analysis.blocking)
        )
