import pytest

from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Job, Run, Scan, ScanComparison
from rules_app.worker.runner import run_job
from tests.agents import publish, run_jobs, signed_in, words
from tests.assistants.runs.library import briefing, call, following
from tests.assistants.scans.scans import INVENTED, NUMBERS, PROMISE, QUESTION, document, finds


def chat(name):
    return f"chat-{NUMBERS[name]}"


def reporting(*claims):
    return call(
        "finish", findings=[{"chat_id": chat(i), "kind": kind, "quote": quote} for i, kind, quote in claims]
    )


@pytest.fixture
def compare(desk, author, model):
    """Scans the example, starts a comparison whose agent takes `steps`, and gives its page."""
    client = signed_in(author)

    def start(*steps, times=2):
        agent = following(call("list_chats"), *steps)
        model.script(
            lambda body: (
                finds(PROMISE, QUESTION) if "<item" in body["messages"][0]["content"] else agent(body)
            ),
            phrasing=[],
        )
        scan = client.post("/agents/desk/scans/", {"example": "", "provider": "environment"})["Location"]
        run_jobs()
        assert "Compare with an agent" in words(client.get(scan))
        return client.post(f"{scan}compare/", {"times": times})["Location"]

    start.client = client
    return start


def to_the_end():
    for _ in range(10):
        run_jobs()
    return ScanComparison.objects.get()


def test_both_ways_get_the_same_items_and_are_graded_alike(compare, model):
    page = compare(
        [call("read_chat", chat_id=chat("tomas")), call("read_chat", chat_id="x")],
        reporting(PROMISE, INVENTED),
    )
    assert [one["way"] for one in to_the_end().rounds] == ["agent", "workflow"] * 2
    shown = words(compare.client.get(page))
    for row in (
        "Labelled findings found 2 1",
        "Labelled findings missed 7 8",
        "Findings to be checked 0 1",
        "Items read 9 1",
        "Model requests 1 6",
        "Tool calls 0 4",
        "Input tokens 100 600",
    ):
        assert row in shown
    read = briefing(model.requests[-2].body)["past_steps"][1]["actions"][0]["result"]
    assert any(PROMISE[2] in line["text"] for line in read["messages"])
    run = words(compare.client.get(Run.objects.first().get_absolute_url()))
    assert ("Read (2)" in run, "Not read (12)" in run) == (True, True)


def test_the_agent_has_fifteen_steps(compare):
    compare(*(call("read_chat", chat_id=f"chat-{number}") for number in range(1, 20)), times=1)
    figures = to_the_end().rounds[0]["figures"]
    assert (figures["requests"], figures["found"], figures["ending"]) == (30, 0, "It used all its steps.")


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ({"action": "ACT_REFUSE"}, "does not let all"),
        ({"action": "ACT_EXTRACT", "approval": True}, "does not wait"),
    ],
)
def test_the_agent_reads_nothing_unless_the_table_lets_every_item_go(compare, model, rule, why):
    limited = document()
    limited["fields"]["scan_items"] = {"type": "integer", "from": "context", "optional": True}
    limited["rules"].insert(0, {"id": "R0", "when": {"scan_items": {"gt": 10}}, **rule})
    publish(limited)
    compare()
    assert (why in to_the_end().note, len(model.requests), Run.objects.count()) == (True, 1, 0)


@pytest.mark.parametrize("paused", [False, True])
def test_a_cancel_or_a_pause_stops_the_agent_that_is_under_way(compare, model, desk, paused):
    page = compare()
    run_job(Job.objects.get(kind="contest").pk)
    pause(agent=desk, actor="ada") if paused else compare.client.post(page)
    assert to_the_end().ended_at
    assert (Run.objects.get().ending, len(model.requests), Scan.objects.filter(status="done").count()) == (
        "stopped",
        1,
        1,
    )
