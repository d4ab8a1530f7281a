"""Scoring items with the rulebook's table, and choosing those that the model may see."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from rules_app import engine

from .items import Item, Message
from .prompt import block_for, estimate_tokens, instructions_for

VERDICTS = {
    "selected": "selected",
    "below_threshold": "below the threshold",
    "in_doubt": "in doubt",
    "over_count": "over the count",
    "over_budget": "over the budget",
}


@dataclass(frozen=True)
class Candidate:
    """A scored item. `item` has only the messages that count, and `block` is its part of the prompt."""

    number: int
    item: Item
    score: engine.Score
    block: str

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.block)


def score_item(rulebook: engine.Rulebook, number: int, item: Item, now: datetime) -> Candidate:
    """Scores one item. Raises `engine.InvalidInput` if its context has a value of the wrong type."""
    item = item.last(rulebook.catalog.settings.workflow.last_messages)
    score = rulebook.score(facts_of(rulebook, item, now))
    return Candidate(number, item, score, block_for(number, item, rulebook))


def facts_of(rulebook: engine.Rulebook, item: Item, now: datetime) -> engine.Facts:
    zone = ZoneInfo(rulebook.catalog.settings.timezone)
    own = {"title": item.title, "messages": [_signals(message, now, zone) for message in item.messages]}
    context = as_declared(item.context | own, rulebook.catalog)
    return rulebook.facts(engine.Situation(context=context, now=now))


def as_declared(context: dict[str, Any], catalog: engine.Catalog) -> dict[str, Any]:
    """Copies each value that was given under a field's former name to the field's current name."""
    names = {former: name for name, spec in catalog.fields.items() for former in spec.formerly}
    return {names[former]: value for former, value in context.items() if former in names} | context


def choose(rulebook: engine.Rulebook, candidates: Sequence[Candidate], now: datetime) -> list[str]:
    """Returns one of `VERDICTS` for each candidate. The instructions count towards the token budget."""
    scores = [candidate.score for candidate in candidates]
    tokens = [candidate.tokens for candidate in candidates]
    spent = estimate_tokens(instructions_for(rulebook, now))
    return list(engine.select(rulebook.catalog.settings.workflow, scores, tokens, spent))


def _signals(message: Message, now: datetime, zone: ZoneInfo) -> dict[str, Any]:
    day = datetime.fromisoformat(message.at).astimezone(zone).date() if message.at else None
    days_ago = max(0, (now.astimezone(zone).date() - day).days) if day else None
    said = {"author": message.author, "mine": message.mine, "text": message.text}
    return said | {"at": message.at, "days_ago": days_ago}
