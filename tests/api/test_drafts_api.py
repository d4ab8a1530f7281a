from copy import deepcopy

import pytest

from audit_app.models import Event
from rules_app import engine
from rules_app.authoring.review.publication import publish_version
from rules_app.authoring.review.services import approve, submit
from rules_app.errors import Refused
from rules_app.integrations.keys.services import create_key
from rules_app.models import Agent
from rules_app.store.agents import create_agent
from rules_app.store.versions import rulebook_of
from tests.agents import Gate, person, publish, refund_desk

TOOLS = [
    {"name": "wipe", "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}}},
    {"name": "peek", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
]


def pusher_of(agent, actor="operator", **more):
    made = Gate(agent)
    made.key = create_key(actor=actor, agent=agent, name="git", scope="draft", **more)
    return made


@pytest.fixture
def pusher(desk):
    return pusher_of(desk)


def named(document, **names):
    """A copy in which the rules with these ids have other names."""
    document = deepcopy(document)
    for rule in document["rules"]:
        rule |= {"name": names[rule["id"]]} if rule["id"] in names else {}
    return document


def version_of(answer):
    return Agent.objects.get(slug="desk").versions.get(number=answer["version"])


def names_in(answer, *ids):
    rules = {rule["id"]: rule for rule in rulebook_of(version_of(answer)).document["rules"]}
    return [rules[one]["name"] for one in ids]


def push(pusher, document, **more):
    return pusher.ok("drafts", {"rulebook": document} | more)


def push_and_publish(pusher, document):
    version = version_of(push(pusher, document))
    publish_version(version=version, actor="operator", revision=str(version.revision), past_review=True)


def refusal(pusher, document):
    response = pusher.send("drafts", {"rulebook": document})
    assert (response.status_code, response.json()["code"]) == (409, "stale")
    return response.json()["error"]


def test_a_push_makes_one_draft_and_publishes_nothing(desk, pusher):
    pulled = pusher.ok("rulebook")["rulebook"]
    assert [push(pusher, pulled)[key] for key in ("version", "status", "created")] == [1, "published", False]
    first, again = (push(pusher, named(pulled, R2="New"), source="rules.yaml") for _ in range(2))
    assert (first["version"], first["status"], first["created"]) == (2, "draft", True)
    assert again == first | {"created": False}
    assert Agent.objects.get().live.number == 1
    assert "from a push of rules.yaml" in Event.objects.latest("pk").data["summary"]


def test_a_push_that_only_reorders_the_fields_is_a_change(desk, pusher):
    pulled = pusher.ok("rulebook")["rulebook"]
    first, *others = pulled["fields"]
    for order in ([*others, first], [*reversed(others), first]):
        document = pulled | {"fields": {name: pulled["fields"][name] for name in order}}
        answer = push(pusher, document)
        assert list(rulebook_of(version_of(answer)).document["fields"]) == order
    push_and_publish(pusher, document)
    assert push(pusher, document)["status"] == "published"


@pytest.mark.parametrize("goes_back", [False, True], ids=["pulled before", "pulled after and put back"])
def test_a_push_changes_the_order_of_the_fields_only_if_its_author_did(desk, pusher, goes_back):
    file, first = pusher.ok("rulebook")["rulebook"], rulebook_of(desk.live).document
    publish(first | {"fields": dict(reversed(first["fields"].items()))})
    if goes_back:
        file = pusher.ok("rulebook")["rulebook"] | {"fields": file["fields"]}
    answer = push(pusher, named(file, R2="New"))
    order = list(rulebook_of(version_of(answer)).document["fields"])
    assert (order, names_in(answer, "R2")) == (list(first["fields"])[:: 1 if goes_back else -1], ["New"])


def test_a_file_that_is_pushed_again_keeps_a_later_order_of_the_fields(desk, pusher):
    file = named(pusher.ok("rulebook")["rulebook"], R2="New")
    push_and_publish(pusher, file)
    publish(file | {"fields": dict(reversed(file["fields"].items()))})
    answer = push(pusher, file)
    assert (answer["version"], answer["created"]) == (3, False)


def test_whoever_made_the_key_or_uses_it_cannot_approve(desk, reviewer):
    boss, user = person("bo", desk, "administrator"), person("uma", desk, "reviewer")
    pusher = pusher_of(desk, "bo", authors=[user])
    for answer in (push(pusher, named(refund_desk(), R2="New")), pusher.ok("drafts/tools", {"tools": TOOLS})):
        version = version_of(answer)
        submit(version=version, user=boss, note="")
        for author in (boss, user):
            with pytest.raises(Refused, match="cannot approve"):
                approve(version=version, user=author, revision=str(version.revision))
        approve(version=version, user=reviewer, revision=str(version.revision))


def test_a_pulled_draft_keeps_its_editors(pusher, draft, author):
    pulled = pusher.ok(f"rulebook?version={draft.number}")["rulebook"]
    assert list(version_of(push(pusher, named(pulled, R2="New"))).editors.all()) == [author]


def test_changes_made_in_the_console_are_kept_through_every_later_push(pusher):
    pulled = pusher.ok("rulebook")["rulebook"]
    publish(named(refund_desk(), R3="Console"))
    answer = push(pusher, named(pulled, R2="One"))
    assert names_in(answer, "R2", "R3") == ["One", "Console"]
    assert "keeps its later changes to: rule R3" in answer["notes"][0]
    push_and_publish(pusher, named(pulled, R2="One"))
    assert names_in(push(pusher, named(pulled, R2="Two")), "R2", "R3") == ["Two", "Console"]


def test_a_clash_with_the_console_is_refused_unless_forced(pusher):
    mine = named(pusher.ok("rulebook")["rulebook"], R3="Mine")
    publish(named(refund_desk(), R3="Console"))
    assert "rule R3" in refusal(pusher, mine)
    assert names_in(push(pusher, mine, force=True), "R3") == ["Mine"]


@pytest.mark.parametrize("is_pulled", [True, False])
def test_an_old_copy_cannot_undo_or_overwrite_another_push(desk, pusher, is_pulled):
    start = pusher.ok("rulebook")["rulebook"] if is_pulled else refund_desk()
    push_and_publish(pusher, named(start, R2="One"))
    assert "rule R2" in refusal(pusher, named(start, R3="Old copy"))
    assert "rule R2" in refusal(pusher_of(desk), named(start, R2="Another"))
    assert names_in(push(pusher, named(start, R2="Two")), "R2") == ["Two"]
    assert push(pusher, named(pusher.ok("rulebook")["rulebook"], R2="Back"))["notes"] == []


def test_a_file_from_elsewhere_cannot_undo_a_change_unasked(pusher):
    publish(named(refund_desk(), R3="Console"))
    assert "rule R3" in refusal(pusher, named(refund_desk(), R2="New"))


def test_bad_input_is_answered_with_its_cause(desk, pusher):
    broken = refund_desk()
    broken["rules"][1]["when"] = {"statuss": "paid"}
    with pytest.raises(engine.InvalidRulebook) as raised:
        engine.build(broken)
    for route, body, status, words in [
        ("drafts", {"rulebook": broken}, 400, str(raised.value.problems[0])),
        ("drafts", {"rulebook": refund_desk(), "publish": True}, 400, "unknown key `publish`"),
        ("drafts/tools", {"tools": []}, 400, "no tools"),
        ("drafts/tools", {"tools": TOOLS, "only": ["wip"]}, 400, "`wipe`"),
        ("rulebook?version=9", None, 404, "no version"),
        ("rulebook?version=x", None, 400, "version:"),
        ("rulebook?verison=1", None, 400, "unknown key"),
    ]:
        response = pusher.send(route, body)
        assert (response.status_code, words in response.json()["error"]) == (status, True), response.json()
    assert desk.versions.count() == 1


def test_only_missing_tools_are_added_and_at_the_strictest_level(db):
    pusher = pusher_of(create_agent(actor="operator", slug="desk", name="Desk"))
    first = pusher.ok("drafts/tools", {"tools": {"tools": TOOLS}, "only": ["peek"]})
    relaxed = deepcopy(rulebook_of(version_of(first)).document)
    assert (first["added"], relaxed["actions"]["ACT_PEEK"]["level"]) == (["peek"], "irreversible")
    relaxed["actions"]["ACT_PEEK"]["level"] = "none"
    publish(relaxed)
    assert pusher.ok("drafts/tools", {"tools": TOOLS[1:]})["created"] is False
    second, again = (pusher.ok("drafts/tools", {"tools": [*TOOLS, {"inputSchema": {}}]}) for _ in range(2))
    actions = rulebook_of(version_of(second)).document["actions"]
    assert [actions[name]["level"] for name in ("ACT_PEEK", "ACT_WIPE")] == ["none", "irreversible"]
    assert (second["added"], again["created"], again["version"]) == (["wipe"], False, second["version"])
    assert "Entry 3: Left out, since it has no name." in second["notes"]
