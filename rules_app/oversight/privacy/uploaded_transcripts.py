"""Erasing a customer from uploaded transcripts. Their own are deleted, and others' lose the mention."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from audit_app.recording.masks import Mask, spell
from rules_app import engine
from rules_app.authoring.transcripts.masks import as_data
from rules_app.authoring.transcripts.replays import replay_again
from rules_app.authoring.transcripts.sets import lock_set, transcript_of
from rules_app.gate.identity import customer_in
from rules_app.gate.transcripts.calls import calls_in
from rules_app.gate.transcripts.files import Transcript
from rules_app.models import Agent, UploadedTranscript
from rules_app.models.encryption import encrypt
from rules_app.store.versions import rulebook_of

from .plans import Work
from .profiles import OWNER_KEY, is_a_detail
from .stores import Rows
from .traces import Traces


def transcripts_of(slug: str) -> Rows:
    return UploadedTranscript.objects.filter(set__agent__slug=slug).select_related("set__agent__live")


def read_transcript(row: UploadedTranscript) -> list[Any]:
    """All that a transcript says, as data. An id that a search gave is put under the key `customer`."""
    transcript = transcript_of(row)
    calls = calls_in(transcript.messages, ())
    found = [result for _, result in _searches(transcript)]
    return [
        transcript.id,
        transcript.context,
        {"customer": [*found, *_identified(row.set.agent, transcript)]},
        [as_data(message["content"]) for message in transcript.messages],
        [as_data(call.arguments) for call in calls],
    ]


def erase_from_transcripts(work: Work, rows: Rows) -> None:
    traces = work.plan.traces
    for set_id in sorted(set(rows.values_list("set", flat=True))):
        lock_set(set_id)
    for row in rows.all():
        transcript = transcript_of(row)
        if _is_anothers(work, transcript):
            row.encrypted = encrypt(_blanked(transcript, traces).to_data())
            row.save(update_fields=["encrypted"])
            replay_again(row)
        else:
            row.delete()


def details_that_found(agent: Agent, traces: Traces) -> list[list[str]]:
    """Each group of details, such as a name and a postcode, by which a search found this customer."""
    searches = (
        one for row in transcripts_of(agent.slug).iterator(200) for one in _searches(transcript_of(row))
    )
    theirs = (Mask(values=[details]).values for details, found in searches if traces.is_the_id(found))
    return sorted(map(list, {tuple(map(spell, values)) for values in theirs}))


def _is_anothers(work: Work, transcript: Transcript) -> bool:
    """Whether it is known to be another customer's. One that names nobody else is taken as theirs."""
    traces = work.plan.traces
    given = [transcript.context[key] for key in work.plan.keys if transcript.context.get(key)]
    found = _identified(work.agent, transcript) or [result for _, result in _searches(transcript)]
    owners = given or found[:1]
    return bool(owners) and not traces.found_in({"customer": owners}) and not traces.is_the_id(transcript.id)


def _identified(agent: Agent, transcript: Transcript) -> list[Any]:
    """The customers whom results identify, under the live version or else the newest."""
    version = agent.live or agent.versions.order_by("number").last()
    if version is None:
        return []
    catalog = rulebook_of(version).catalog
    found = (
        customer_in(catalog, action, call.result)
        for call in calls_in(transcript.messages, catalog.aliases)
        for action in catalog.actions.values()
        if action.spec.tool == call.tool and call.result
    )
    return [customer for customer in found if customer is not None]


def _searches(transcript: Transcript) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each call that gave only personal details and got an id back, whether or not a rulebook knows it."""
    for call in calls_in(transcript.messages, ()):
        details, result = as_data(call.arguments), as_data(call.result)
        if not (isinstance(details, dict) and details and all(map(is_a_detail, details))):
            continue
        if isinstance(result, list) and len(result) == 1:
            (result,) = result
        if isinstance(result, dict):
            result = next((value for key, value in result.items() if OWNER_KEY.fullmatch(key)), None)
        if isinstance(result, str | int) and len(words := spell(result).strip('"').split()) == 1:
            yield details, words[0]


def _blanked(transcript: Transcript, traces: Traces) -> Transcript:
    def blank(text: Any) -> Any:
        data = as_data(text)
        left = (
            traces.blank(data) if not traces.is_the_id(data) else traces.blank({"customer": data})["customer"]
        )
        if left == data:
            return text
        return left if data is text else engine.dump_json(left)

    messages = []
    for message in transcript.messages:
        left = message | {key: blank(message[key]) for key in ("content", "arguments") if key in message}
        for call in left.get("tool_calls", ()):
            call["function"]["arguments"] = blank(call["function"]["arguments"])
        messages.append(left)
    return replace(
        transcript,
        id=traces.blank(transcript.id),
        context=traces.blank(transcript.context),
        messages=messages,
    )
