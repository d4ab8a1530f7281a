"""What the pages must mask in a transcript. The stored text, which replays read, is never masked."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from audit_app.recording.masks import Mask, spell
from rules_app import engine
from rules_app.gate.late_masks import SHORTEST_PHRASE, learnt_from
from rules_app.gate.sensitive import mask_for, merged
from rules_app.gate.transcripts.calls import RecordedCall, calls_in
from rules_app.gate.transcripts.files import Transcript
from rules_app.gate.transcripts.replay import ReplayedCall
from rules_app.language.sensitive import unread_parts

_LONGEST_YES = 3


def as_data(text: Any) -> Any:
    """The object or list that a text holds as JSON, as arguments and results do. Otherwise the text."""
    if isinstance(text, str) and text.lstrip().startswith(("{", "[")):
        with suppress(engine.InvalidValue):
            return engine.scrub(engine.parse_json(text))
    return text


def mask_of(
    transcript: Transcript, rulebooks: Collection[engine.Rulebook], replayed: Iterable[ReplayedCall] = ()
) -> Mask:
    """Hides all that the trail would hide under any of `rulebooks`, wherever in the conversation it is."""
    contents = [as_data(message["content"]) for message in transcript.messages]
    masks = [one.plan.mask for one in replayed]
    for rulebook in rulebooks:
        catalog = rulebook.catalog
        calls = calls_in(transcript.messages, catalog.aliases)
        arguments = [as_data(call.arguments) for call in calls]
        parts = [transcript.id, transcript.context, arguments, contents]
        texts = {f"text {number}": text for number, text in enumerate(Mask(values=parts).values)}
        mask = mask_for(catalog, transcript.context).including(parts)
        whole = [as_data(call.result) for call in calls if call.tool in _tools_hidden_whole(catalog, mask)]
        masks += [mask, Mask(values=[learnt_from(rulebook, {"entities": texts, "parts": parts}), whole])]
    known = merged(*masks)
    suspects = [text for one in rulebooks for text in _suspects(transcript, one, known)]
    return merged(known, Mask(values=suspects))


def _tools_hidden_whole(catalog: engine.Catalog, mask: Mask) -> set[str]:
    """The tools of lookups that a sensitive field reads as a whole."""
    return {one.spec.tool for name, one in catalog.lookups.items() if name in mask.names and one.spec.tool}


def _suspects(transcript: Transcript, rulebook: engine.Rulebook, known: Mask) -> Iterator[str]:
    """The messages that may hold a sensitive value in words that no call or result repeats.

    Their suspect phrases are given too, since the agent may say them back.
    """
    sensitive = [name for name, spec in rulebook.catalog.user_fields.items() if spec.sensitive]
    if not sensitive:
        return
    calls, read = calls_in(transcript.messages, rulebook.catalog.aliases), list(map(spell, known.values))
    reworded = [(call, _reworded(call, sensitive, transcript)) for call in calls]
    values = [_words(spell(value)) for _, values in reworded for value in values]
    for position, message in enumerate(transcript.messages):
        text, words = message["content"], _words(message["content"])
        if message["role"] != "tool" and any(len(one & words) * 2 > len(one) for one in values):
            yield text
        if message["role"] == "user":
            leads_to_one = next((found for call, found in reworded if call.position > position), None)
            parts = unread_parts(rulebook, text, None, (), read)
            if parts or (leads_to_one and (len(words) > _LONGEST_YES or any(map(str.isdigit, text)))):
                yield text
                yield from (part for part in parts if " " in part and len(part) >= SHORTEST_PHRASE)


def _reworded(call: RecordedCall, sensitive: list[str], transcript: Transcript) -> list[Any]:
    """The call's sensitive values that nothing before it spells so, as 1987-04-12 for "12 April 1987"."""
    before = "\n".join(message["content"] for message in transcript.messages[: call.position])
    values = Mask(sensitive).including(as_data(call.arguments)).values
    return [value for value in values if not Mask(values=[value]).is_in(before)]


def _words(text: str) -> set[str]:
    return {word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", text.casefold())}
