"""Doing one command in an open browser, on that browser's thread."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from .actions import perform
from .lookups import look_up
from .session import Session
from .tab import Declined
from .traffic import Data

T = TypeVar("T")

logger = logging.getLogger(__name__)


@dataclass
class Ask:
    """`key` names an action, so that its effect is had once. Screenshots cover `sensitive` values."""

    kind: Literal["view", "lookup", "action"]
    path: str = ""
    params: Data = field(default_factory=dict)
    effect: bool = False
    key: str = ""
    sensitive: list[str] = field(default_factory=list)


@dataclass
class Told:
    status: str
    result: Any = None
    image: str = ""

    @classmethod
    def problem(cls, status: str, why: str) -> "Told":
        return cls(status, {"problem": why})


def serve(session: Session, ask: Ask, seconds: float) -> Told:
    """Part of the time is kept back for looking at the page afterwards."""
    session.deadline = time.monotonic() + 0.7 * seconds
    for name, secret in session.fence.secrets.items():
        session.secrets.add(name, secret.value)
        session.unseen.add(name, secret.value)
    for value in ask.sensitive:
        session.unseen.add("", value)
    try:
        told = _do(session, ask)
    except Declined as why:
        told = Told.problem("failed", str(why))
    if ask.kind == "action":
        told.result["page"] = _or_else(session.view, {"problem": "The page could not be read."})
    if ask.kind != "lookup":
        told.image = _or_else(session.screenshot, "") or _or_else(session.screenshot, "")
    _or_else(session.remember, None)
    return told


def _do(session: Session, ask: Ask) -> Told:
    if ask.kind == "action":
        return Told(*perform(session, ask.path, ask.params, effect=ask.effect))
    from playwright.sync_api import Error

    def look() -> Told:
        return Told("succeeded", session.view() if ask.kind == "view" else look_up(session, ask.path))

    try:
        return look()
    except Error:  # The page may have been replaced just then.
        return look()


def _or_else(work: Callable[[], T], otherwise: T) -> T:
    """What was done stays done, whatever happens to the page next."""
    try:
        return work()
    except Exception as error:
        logger.warning("The browser's page could not be read: %s", type(error).__name__)
        return otherwise
