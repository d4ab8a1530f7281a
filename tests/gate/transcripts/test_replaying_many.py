from benchmarks.replay import __main__ as benchmark
from benchmarks.replay import agents, oracle
from rules_app import engine
from rules_app.examples import RETAIL
from rules_app.gate.transcripts.batches import replay_all
from rules_app.gate.transcripts.files import BadLine, transcript_from
from tests.gate.transcripts.recordings import CANCELLED, ORDER, agreed, book, cancel, conversation, read


def test_several_processes_give_what_one_gives_in_the_same_order():
    lines = [
        transcript_from(conversation(read(order), agreed(), cancel(), id=number), number)
        for number, order in enumerate([ORDER, CANCELLED] * 12)
    ]
    lines[3:3] = [BadLine(3, "broken"), transcript_from(conversation(read(), context={"customer_id": []}), 4)]
    alone = list(replay_all(book(), lines))
    assert [one[-1].verdict for one in alone[:2]] == ["allowed", "refused"]
    assert [one.line for one in alone[3:5]] == [3, 4]
    assert list(replay_all(book(), lines, processes=2)) == alone


def test_a_careless_agents_writes_pass_exactly_when_the_policy_allows_them_and_their_state_was_read():
    database = oracle.load(RETAIL.rulebook.with_name("data.json").read_text(encoding="utf-8"))
    conversations = agents.conversations(database, 40)
    replayed = replay_all(engine.load(RETAIL.rulebook), map(transcript_from, conversations))
    writes = [
        benchmark.Compared(one, write, calls[write.number].to_data())
        for one, calls in zip(conversations, replayed, strict=True)
        for write in oracle.writes_in(one["messages"], database)
    ]
    assert {(one.kind, one.passes) for one in writes} == {
        ("read", True),
        ("unread", False),
        ("forbidden", False),
    }
