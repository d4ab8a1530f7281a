"""What the pages must mask in a transcript. The stored text, which replays read, is never masked."""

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
from rules_app.language.sensitive import streets_in, unread_parts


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
        texts = dict(enumerate(text for text in Mask(values=parts).values if isinstance(text, str)))
        named = {f"text {number}": text for number, text in texts.items()}
        mask = mask_for(catalog, transcript.context).including(parts)
        whole = [as_data(call.result) for call in calls if call.tool in _tools_hidden_whole(catalog, mask)]
        values = [learnt_from(rulebook, {"entities": named, "parts": parts}), whole]
        masks += [mask, Mask(values=[values, streets_in(catalog, named)])]
    known = merged(*masks)
    suspects = [text for one in rulebooks for text in _suspects(transcript, one, known)]
    return merged(known, Mask(values=suspects))


def _tools_hidden_whole(catalog: engine.Catalog, mask: Mask) -> set[str]:
    """The tools of lookups that a sensitive field reads as a whole."""
    return {one.spec.tool for name, one in catalog.lookups.items() if name in mask.names and one.spec.tool}


def _suspects(transcript: Transcript, rulebook: engine.Rulebook, known: Mask) -> Iterator[str]:
    """The customer's messages that may hold a sensitive value in words that no call or result repeats.

    Their suspect phrases are given too, since the agent may say them back.
    """
    sensitive = [name for name, spec in rulebook.catalog.user_fields.items() if spec.sensitive]
    if not sensitive:
        return
    calls, read = calls_in(transcript.messages, rulebook.catalog.aliases), list(map(spell, known.values))
    reworded = [call for call in calls if _rewords(call, sensitive, transcript)]
    for position, message in enumerate(transcript.messages):
        if message["role"] == "user":
            following = next((call for call in calls if call.position > position), None)
            is_source = following is not None and following in reworded
            parts = unread_parts(rulebook, message["content"], None, (), read)
            if parts or is_source:
                yield message["content"]
                yield from (part for part in parts if " " in part and len(part) >= SHORTEST_PHRASE)


def _rewords(call: RecordedCall, sensitive: list[str], transcript: Transcript) -> bool:
    """Whether the call has a sensitive value that nothing before it spells so, as with a date of birth."""
    before = "\n".join(message["content"] for message in transcript.messages[: call.position])
    values = Mask(sensitive).including(as_data(call.arguments)).values
    return any(not Mask(values=[value]).is_in(before) for value in values)
