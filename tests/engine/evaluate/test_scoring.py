from copy import deepcopy

import pytest

from rules_app import engine
from rules_app.store.versions import assemble, take_apart

BOOK = {
    "workflow": {"threshold": 10, "max_items": 2, "token_budget": 100},
    "intents": {"scan": {}},
    "fields": {
        "unread": {"type": "integer", "from": "context"},
        "tier": {"type": "enum", "values": ["gold", "plain"], "from": "context", "optional": True},
        "muted": {"type": "boolean", "from": "context"},
        "busy": {"type": "boolean", "from": "state", "expr": "unread > 5"},
    },
    "actions": {"SEND": {"level": "reversible"}},
    "rules": [{"id": "R1", "when": {"intent": "scan"}, "action": "SEND"}],
    "scoring": [
        {"id": "S1", "when": {"unread": {"gt": 0}}, "points": 10},
        {"id": "S2", "when": {"busy": True, "tier": "gold"}, "points": 5},
        {"id": "S3", "when": {"muted": True}, "points": -3},
        {"id": "S4", "points": 100, "disabled": True},
    ],
    "finding_kinds": {"promise": {"instruction": "What I promised.", "written_by": "me"}},
}


def changed(change):
    document = deepcopy(BOOK)
    change(document)
    return engine.build(document)


def score(**context):
    rulebook = engine.build(BOOK)
    return rulebook.score(rulebook.facts(engine.Situation(context=context)))


def verdicts(scores, tokens, spent=0):
    return engine.select(engine.build(BOOK).catalog.settings.workflow, scores, tokens, spent)


def test_every_matching_row_adds_and_a_disabled_one_does_not():
    result = score(unread=9, tier="gold", muted=True)
    assert ([row.id for row in result.matched], result.points) == (["S1", "S2", "S3"], 12)


def test_an_item_is_selected_only_if_no_missing_signal_could_keep_it_out():
    scores = [score(unread=1), score(unread=9, tier="gold"), score(muted=False), score(unread=0)]
    assert scores[0].in_doubt[0][1] == "muted has no value"
    assert verdicts(scores, [1] * 4) == ["in_doubt", "selected", "in_doubt", "below_threshold"]


def test_the_best_go_first_and_one_that_does_not_fit_leaves_room():
    plain, best = score(unread=1, muted=False), score(unread=9, tier="gold", muted=False)
    assert verdicts([plain, plain, plain, best], [31, 30, 1, 60], spent=10) == [
        "over_budget",
        "selected",
        "over_count",
        "selected",
    ]


def test_it_survives_files_and_rows():
    rulebook = engine.build(BOOK)
    text = engine.write_document(rulebook.document, "book.yaml")
    assert engine.build(engine.read_document(text.encode(), "book.yaml")).digest == rulebook.digest
    assert engine.build(assemble(take_apart(rulebook.document))).digest == rulebook.digest
    assert changed(lambda d: d["scoring"][0].update(points=11)).digest != rulebook.digest


def test_a_rulebook_without_a_workflow_says_nothing_of_one():
    document = engine.build({"rules": [], "scoring": [], "finding_kinds": {}, "workflow": {}}).document
    assert list(document) == ["format", "fields", "levels", "actions", "rules"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda d: d["scoring"][0].update(when={"unred": 1}),
            "scoring row S1: unknown field `unred`; did you",
        ),
        (lambda d: d["scoring"][0].update(points="ten"), "scoring row S1, points: expected a whole number"),
        (lambda d: d["scoring"][0].update(points=True), "scoring row S1, points: expected a whole number"),
        (lambda d: d["scoring"][0].pop("points"), "scoring row S1: the key `points` is required"),
        (lambda d: d["scoring"][1].update(id="S1"), "another row has the id `S1`"),
        (
            lambda d: d["fields"]["unread"].update({"from": "user"}),
            "`busy` reads `unread`, which does not come",
        ),
        (lambda d: d["workflow"].update(treshold=1), "workflow: unknown key `treshold`; did you mean"),
        (lambda d: d["workflow"].update(max_items=0), "workflow.max_items: input should be greater"),
        (lambda d: d["finding_kinds"]["promise"].update(written_by="mee"), "did you mean `me`?"),
        (
            lambda d: d["finding_kinds"]["promise"].update(instruction=" "),
            "promise, instruction: it is empty",
        ),
    ],
)
def test_a_fault_is_named_with_its_place(change, message):
    with pytest.raises(engine.InvalidRulebook) as refusal:
        changed(change)
    assert message in str(refusal.value)


def test_renames_reach_the_cells():
    document = engine.build(BOOK).document
    assert engine.rename(document, "fields", "muted", "silent")["scoring"][2]["when"] == {"silent": True}
    assert engine.rename_value(document, "tier", "gold", "top")["scoring"][1]["when"]["tier"] == "top"


@pytest.mark.parametrize(
    ("change", "words", "loosens"),
    [
        (
            lambda d: d["scoring"][0].update(points=11),
            "it gave +10 when Unread is over 0; now it gives +11",
            True,
        ),
        (lambda d: d["scoring"][0].update(points=9), "now it gives +9", False),
        (lambda d: d["scoring"][0]["when"].update(muted=False), "and Muted is no", False),
        (lambda d: d["scoring"][1]["when"].pop("tier"), "now it gives +5 when Busy is yes", True),
        (lambda d: d["scoring"][2]["when"].update(tier="gold"), "now it gives -3 when Tier is gold", True),
        (lambda d: d["scoring"].pop(2), "now it gives nothing", True),
        (lambda d: d["scoring"][3].pop("disabled"), "+100 to every item", True),
        (lambda d: d["scoring"].insert(0, d["scoring"][0] | {"id": "S9"}), "S9: it gave nothing", True),
        (lambda d: d["workflow"].update(threshold=9), "its threshold was 10, now it is 9", True),
        (lambda d: d["workflow"].update(token_budget=50), "token budget was 100", False),
        (lambda d: d["finding_kinds"]["promise"].update(written_by="anyone"), "now by anyone", True),
    ],
)
def test_a_diff_says_what_changed_and_whether_more_may_leave(change, words, loosens):
    (found,) = engine.diff(engine.build(BOOK), changed(change)).changes
    assert words in found.message
    assert found.loosens == loosens


def test_the_order_and_ids_of_rows_change_nothing():
    def shuffle(document):
        document["scoring"].reverse()
        document["scoring"][1]["id"] = "quiet"

    assert engine.diff(engine.build(BOOK), changed(shuffle)).equivalent


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d["workflow"].update(threshold=16), "give at most 15"),
        (lambda d: d.pop("finding_kinds"), "no kind of finding"),
        (lambda d: d["rules"][0].update(action="ACT_REFUSE"), "sends nothing to the model"),
    ],
)
def test_analysis_warns_of_a_workflow_that_can_find_nothing(change, words):
    assert not engine.analyze(engine.build(BOOK)).findings
    (warning,) = (one for one in engine.analyze(changed(change)).findings if one.kind == "idle_workflow")
    assert words in warning.message
