"""The steps that ask the model. `INTERLOCK_ADVISER_STEPS` can replace the reasoning and reflection steps."""

import logging
from collections.abc import Callable
from copy import deepcopy
from pkgutil import resolve_name
from typing import Any

from django.conf import settings

from rules_app import engine
from rules_app.language.text import clip
from rules_app.models.adviser import Adviser, Answer

from . import prompts
from .model import Asker, Unanswered

MAX_REPORT = 6000
MAX_EXPLANATION = 1000
MAX_LESSON = 600
MAX_LESSONS = 3

Data = dict[str, Any]
StepFunction = Callable[[Data, Asker | None], object]

logger = logging.getLogger(__name__)


def criteria_of(adviser: Adviser) -> dict[str, str]:
    return {"approval": adviser.approval_criteria, "rejection": adviser.rejection_criteria}


def reason(context: Data, ask: Asker | None) -> str:
    """Write a report that weighs the request without deciding it. It is empty if there is no model."""
    report = _step("reasoning", _reason)(context, ask)
    if not isinstance(report, str):
        raise Unanswered("the reasoning step did not return text")
    return _tidy(report, MAX_REPORT)


def recommend(context: Data, report: str, ask: Asker) -> tuple[str, str]:
    properties = {"explanation": {"type": "string"}, "answer": {"type": "string", "enum": Answer.values}}
    return ask.structured(*_split(prompts.RECOMMEND, context | {"report": report}), properties, _read_verdict)


def reflect(correction: Data, ask: Asker | None) -> list[str]:
    lessons = _step("reflection", _reflect)(correction, ask)
    if not isinstance(lessons, list) or not all(isinstance(lesson, str) for lesson in lessons):
        raise Unanswered("the reflection step did not return a list of texts")
    tidied = (_tidy(lesson, MAX_LESSON) for lesson in lessons if lesson.strip())
    return list(dict.fromkeys(tidied))[:MAX_LESSONS]


def _step(name: str, built_in: StepFunction) -> StepFunction:
    def replaced(data: Data, ask: Asker | None) -> object:
        try:
            return resolve_name(settings.INTERLOCK_ADVISER_STEPS[name])(deepcopy(data), ask)
        except Unanswered:
            raise
        except Exception as error:
            logger.exception("The adviser's %s step failed", name)
            raise Unanswered(f"the {name} step raised {type(error).__name__}") from None

    return replaced if name in settings.INTERLOCK_ADVISER_STEPS else built_in


def _reason(context: Data, ask: Asker | None) -> str:
    return ask(*_split(prompts.REASON, context)) if ask else ""


def _reflect(correction: Data, ask: Asker | None) -> list[str]:
    if ask is None:
        return []
    properties = {"lessons": {"type": "array", "items": {"type": "string"}}}
    task = prompts.REFLECT[correction["scope"]]
    return ask.structured(*_split(task, correction), properties, _read_lessons)


def _split(task: str, context: Data) -> tuple[str, Data]:
    data = {key: part for key, part in context.items() if key != "criteria"}
    return prompts.instructions(task, context["criteria"]), data


def _read_verdict(data: Data) -> tuple[str, str]:
    answer, explanation = str(data.get("answer")).strip().lower(), data.get("explanation")
    if answer not in Answer.values or not isinstance(explanation, str) or not explanation.strip():
        raise engine.InvalidValue("it needs an `explanation`, and an `answer` of approve or reject")
    return answer, _tidy(explanation, MAX_EXPLANATION)


def _read_lessons(data: Data) -> list[str]:
    given = data["lessons"] if isinstance(data.get("lessons"), list) else []
    lessons = [lesson for lesson in given if isinstance(lesson, str) and lesson.strip()]
    if not lessons:
        raise engine.InvalidValue("`lessons` needs at least one text")
    return lessons


def _tidy(text: str, length: int) -> str:
    return str(engine.scrub(clip(text.strip(), length)))
