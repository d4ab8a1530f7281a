"""The dialogue manager: what to do with a message's requests, given those that are already waiting.

It is a pure function. `flow` carries out what it returns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rules_app import engine, language
from rules_app.language.understanding import message_forms, references, repairs
from rules_app.language.understanding.built_in import (
    TOPIC_CHANGE_CONFIDENCE,
    guess_intent,
    is_asked_for,
    refused_intents,
)
from rules_app.language.understanding.inferences import only_inquires

from .interpretation import Interpretation, ids_of

MAX_QUEUED = 5


@dataclass(frozen=True)
class Agenda:
    """What a turn does: `now` first, and then the `queue` in order, until one needs the customer's answer.

    The customer is told of each request that is `dropped`, `added` for later or `over_the_limit`.
    `unanswered` is a message that changed nothing, because it was not understood or nothing answers it.
    """

    now: Interpretation | None = None
    queue: list[Interpretation] = field(default_factory=list)
    dropped: list[Interpretation] = field(default_factory=list)
    added: list[Interpretation] = field(default_factory=list)
    over_the_limit: list[Interpretation] = field(default_factory=list)
    unanswered: Interpretation | None = None


def arrange(
    rulebook: engine.Rulebook,
    current: Interpretation | None,
    queue: Sequence[Interpretation],
    heard: Sequence[Interpretation],
    message: str,
) -> Agenda:
    """The agenda after `message`, in which `heard` was understood while `current` waited for an answer."""
    first, *more = heard
    if called_off := _called_off(rulebook, current, queue, message):
        kept = [one for one in (current, *queue) if one and one not in called_off]
        return Agenda(queue=kept, dropped=called_off)
    queue = [one for one in queue if not (is_understood(rulebook, first) and _corrects(rulebook, first, one))]
    later = [_for_later(rulebook, one, message) for one in more if is_understood(rulebook, one)]
    if current is None:
        agenda = Agenda(first, [*later, *queue])
    else:
        agenda = _interrupted(rulebook, current, list(queue), first, later, message)
    return _within_limit(agenda, [current, *queue])


def after_yes(
    rulebook: engine.Rulebook,
    confirmed: Interpretation,
    queue: Sequence[Interpretation],
    heard: Sequence[Interpretation],
    message: str,
) -> Agenda:
    """The agenda after a yes that went on to ask for more. What it asked for waits its turn."""
    understood = [one for one in heard if is_understood(rulebook, one)]
    # "Yes, and refund my card" only describes what was confirmed.
    later = [_for_later(rulebook, one, message) for one in understood if not one.is_same_as(confirmed)]
    agenda = Agenda(queue=[*queue, *later], unanswered=None if understood else heard[0])
    return _within_limit(agenda, queue)


def means_more_than_no(
    rulebook: engine.Rulebook, current: Interpretation | None, queue: Sequence[Interpretation], message: str
) -> bool:
    """Whether words that could call off the request in progress are about another one.

    "Don't cancel A2" may be about a queued request. "Cancel it" asks for a cancellation, if the rulebook
    has such an intent.
    """
    if _called_off(rulebook, current, queue, message):
        return True
    if current is None or not repairs.cancels_a_thing(message):
        return False
    guess = guess_intent(rulebook, message)
    return guess.intent != current.intent and guess.coverage == 1 and is_asked_for(rulebook, guess, message)


def is_understood(rulebook: engine.Rulebook, request: Interpretation) -> bool:
    threshold = float(rulebook.catalog.settings.confidence_threshold)
    return bool(request.intent) and request.understanding.confidence >= threshold


def has_effect(rulebook: engine.Rulebook, request: Interpretation) -> bool:
    intent = language.intents_of(rulebook).get(request.intent)
    return intent is None or intent.has_effect


def _interrupted(
    rulebook: engine.Rulebook,
    current: Interpretation,
    queue: list[Interpretation],
    first: Interpretation,
    later: list[Interpretation],
    message: str,
) -> Agenda:
    """The agenda when a request waits for an answer, and the message is not a plain yes or no."""
    understanding, text = first.understanding, first.understanding.text or message
    is_same_intent = first.intent == current.intent
    new_values = {name for name, one in understanding.entities.items() if current.entities.get(name) != one}
    has_news = bool(new_values or understanding.dropped)
    ids, own_ids = ids_of(rulebook, first), ids_of(rulebook, current)
    is_other_thing = any(ids.get(name) != own for name, own in own_ids.items())

    is_hedged = current.hold and repairs.is_hedged_yes(text) and not message_forms.is_question(text)
    if not understanding.model_unavailable and is_hedged and not has_news:
        return Agenda(queue=[*later, *queue], dropped=[current])
    is_given_up = message_forms.drops_request(text) or (current.hold and repairs.opens_with_no(text))
    if is_given_up and not understanding.model_unavailable and _asks_for_nothing(rulebook, first, text):
        return Agenda(queue=[*later, *queue], dropped=[current])
    if not is_understood(rulebook, first):
        return Agenda(queue=[*later, current, *queue], unanswered=first)
    # "How long does a refund take?" is not a request for one.
    may_correct = understanding.guessed or message_forms.is_bare(text, "") or message_forms.objects(text)
    is_new_request = has_news and (may_correct or not (is_same_intent and is_other_thing))
    is_inquiry = only_inquires(text) and not is_new_request and not repairs.replaces(text)
    if is_inquiry and has_effect(rulebook, first) and (current.hold or not is_same_intent):
        return Agenda(queue=[*later, current, *queue], unanswered=first)

    is_addition = repairs.adds(text) and (is_other_thing or not is_same_intent)
    if is_addition and has_effect(rulebook, first):
        added = [_for_later(rulebook, first, message), *later]
        return Agenda(queue=[current, *queue, *added], added=added)
    if is_same_intent and not is_addition:
        # A customer who objects to a value knows that the request will not go ahead with it.
        is_kept = any(one.is_same_as(current) for one in later)
        is_replaced = is_other_thing and not is_kept and not message_forms.objects(text)
        return Agenda(first, [*later, *queue], dropped=[current] if is_replaced else [])
    is_rival = has_effect(rulebook, first) and (repairs.reconsiders(text) or not is_other_thing)
    is_refused = refused_intents(rulebook, message).get(current.intent) in ({}, own_ids)
    if repairs.replaces(text) or is_refused or (is_rival and (own_ids or repairs.reconsiders(text))):
        return Agenda(first, [*later, *queue], dropped=[current])
    # Another effect may change what the question showed, so then the request is decided afresh.
    is_stale = any(has_effect(rulebook, one) for one in (first, *later))
    return Agenda(first, [*later, replace(current, hold=None) if is_stale else current, *queue])


def _asks_for_nothing(rulebook: engine.Rulebook, request: Interpretation, text: str) -> bool:
    """Whether the text was not understood, or is at most a remark, as the rest of "no, keep that one" is."""
    intent = language.intents_of(rulebook).get(request.intent)
    is_remark = intent is not None and not (intent.acts or intent.fields or message_forms.is_request(text))
    is_doubtful = request.understanding.confidence < TOPIC_CHANGE_CONFIDENCE
    return not is_understood(rulebook, request) or (is_remark and is_doubtful)


def _called_off(
    rulebook: engine.Rulebook, current: Interpretation | None, queue: Sequence[Interpretation], message: str
) -> list[Interpretation]:
    """The waiting requests that the message only turns down: "don't cancel A2", or "not the second one"."""
    place = references.place_refused(message)
    if current and place and len(queue) == 1:
        return [current] if place == "first" else list(queue)
    if current and place == "second" and not queue:
        return [current]
    is_narrowed = current and queue and references.narrows(message)
    if current and is_narrowed and references.ids_named(rulebook, message) in ({}, ids_of(rulebook, current)):
        return [one for one in queue if one.intent == current.intent]
    named = references.ids_refused(rulebook, message) if queue else {}
    if not named or (current and named == ids_of(rulebook, current)):
        return []
    return [one for one in queue if named == ids_of(rulebook, one)]


def _corrects(rulebook: engine.Rulebook, request: Interpretation, queued: Interpretation) -> bool:
    """Whether the request is the queued one with another value, such as a corrected address."""
    ids = ids_of(rulebook, queued)
    is_same_thing = bool(ids) and (request.intent, ids_of(rulebook, request)) == (queued.intent, ids)
    has_same_fields = request.entities.keys() == queued.entities.keys()
    return is_same_thing and has_same_fields and not request.is_same_as(queued)


def _for_later(rulebook: engine.Rulebook, request: Interpretation, message: str) -> Interpretation:
    """One message causes at most one effect unasked, so a further one is always confirmed."""
    carried = ["intent"] if has_effect(rulebook, request) and not request.carried else request.carried
    return replace(request, carried=carried, said=[message])


def _within_limit(agenda: Agenda, earlier: Sequence[Interpretation | None]) -> Agenda:
    """Removes repeats, and turns away the newest requests if there are too many."""
    queue: list[Interpretation] = []
    for one in agenda.queue:
        if not any(other and one.is_same_as(other) for other in (agenda.now, *queue)):
            queue.append(one)
    new = [one for one in queue if not any(other and one.is_same_as(other) for other in earlier)]
    excess = len(queue) - MAX_QUEUED - (agenda.now is None)
    over = (new or queue)[-excess:] if excess > 0 else []
    queue = [one for one in queue if one not in over]
    return replace(
        agenda, queue=queue, added=[one for one in agenda.added if one in queue], over_the_limit=over
    )
