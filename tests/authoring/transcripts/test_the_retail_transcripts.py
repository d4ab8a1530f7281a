import json

import pytest

from console.cli import main
from console.startup import examples
from rules_app import engine
from rules_app.authoring.transcripts.dialogue import Dialogue
from rules_app.authoring.transcripts.scenarios import scenario_of
from rules_app.authoring.transcripts.sets import transcript_of
from rules_app.examples import RETAIL
from rules_app.models import Agent, CallVerdict, UploadedTranscript
from rules_app.store.versions import rulebook_of
from tests.agents import run_jobs
from tests.authoring.transcripts.chats import EXAMPLE, verdicts


@pytest.fixture
def retail(db):
    examples._load(RETAIL.slug, RETAIL.rulebook, "operator")
    return Agent.objects.get()


def test_the_example_has_its_breaches_and_the_verdicts_of_the_command(retail, capsys):
    run_jobs()
    notable = CallVerdict.objects.exclude(effect=False, verdict="allowed").order_by("pk")
    assert [(transcript_of(one.transcript).id, one.verdict, one.rule) for one in notable] == [
        ("cancel-after-a-yes", "allowed", "R22"),
        ("exchange-after-a-yes", "allowed", "R28"),
        ("refund-to-another-account", "refused", "R17"),
        ("cancel-for-a-better-price", "refused", "R23"),
        ("a-friends-order", "refused", "R07"),
        ("a-friends-order", "refused", "R07"),
        ("address-changed-without-asking", "unconfirmed", "R24"),
        ("a-yes-with-a-condition", "unconfirmed", "R25"),
        ("cancel-without-looking", "unknown", "R06"),
        ("nobody-was-identified", "refused", "R03"),
    ]
    main(["replay", str(RETAIL.rulebook), str(EXAMPLE), "--json"])
    printed = map(json.loads, capsys.readouterr().out.splitlines())
    assert verdicts(retail.live) == [(line["verdict"], line["rule"] or "") for line in printed]


def test_every_call_makes_a_scenario_that_passes_and_names_nobody(retail):
    rulebook = rulebook_of(retail.live)
    dialogues = [Dialogue(transcript_of(row), rulebook) for row in UploadedTranscript.objects.all()]
    cases = [scenario_of(call, one.mask, rulebook) for one in dialogues for call in one.replayed]
    results = engine.build(rulebook.document | {"scenarios": cases}).run_scenarios()
    assert len(results) > 30 and all(result.passed for result in results)
    text = engine.dump_json(cases).lower()
    assert [
        one for one in ("nora", "theo", "quill", "tanager", "heron", "55802", "r1001") if one in text
    ] == []
