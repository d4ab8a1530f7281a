import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from rules_app.language import Dialogue, Endpoint, Model, understand
from rules_app.language.replies.rewording import phrase
from tests.language.books import desk
from tests.language.model_server import (
    ModelServer,
    Reply,
    disconnect,
    drip,
    error,
    hang,
    rate_limited,
    understood,
    words,
)

GOOD = understood("track")


def ask(*servers, seconds=30):
    model = Model([server.endpoint(f"p{number}") for number, server in enumerate(servers, 1)], seconds)
    return understand(desk(), "where is it", Dialogue(), model), model


def test_an_attempt_records_the_answer_and_its_tokens_with_reasoning_apart():
    usage = {
        "prompt_tokens": 9,
        "completion_tokens": 30,
        "completion_tokens_details": {"reasoning_tokens": 25},
    }
    raw = '{"intent": "track", "confidence": 1}'
    with ModelServer(words(raw, usage=usage)) as server:
        _, model = ask(server)
    (attempt,) = model.attempts
    assert isinstance(attempt.pop("milliseconds"), int)
    assert attempt == {
        "purpose": "understand",
        "provider": "p1",
        "model": "scripted",
        "raw": raw,
        "problem": "",
        "input_tokens": 9,
        "output_tokens": 5,
        "reasoning_tokens": 25,
        "waited": 0,
    }


def test_a_429_is_waited_out_as_told():
    with ModelServer(rate_limited(0.1), GOOD) as server:
        understanding, model = ask(server)
    assert understanding.intent == "track"
    assert [attempt["waited"] for attempt in model.attempts] == [0, 0.1]


@pytest.mark.parametrize("told", [600, "inf", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_wait_beyond_the_deadline_moves_on_to_the_next_endpoint(told):
    with ModelServer(rate_limited(told)) as busy, ModelServer(GOOD) as spare:
        understanding, model = ask(busy, spare)
    assert understanding.intent == "track"
    assert [(attempt["provider"], attempt["waited"]) for attempt in model.attempts] == [("p1", 0), ("p2", 0)]


@pytest.mark.parametrize("fault", [error(503), disconnect(), rate_limited("soon")])
def test_a_passing_fault_is_retried(fault):
    with ModelServer(fault, GOOD) as server:
        assert ask(server)[0].intent == "track"


@pytest.mark.parametrize("fault", [error(500), rate_limited(0)])
def test_a_lasting_fault_is_retried_only_twice_and_the_classifier_does_not_step_in(fault):
    with ModelServer(fault) as server:
        understanding, _ = ask(server)
    assert len(server.requests) == 3
    assert (understanding.intent, understanding.source) == (None, "model")
    assert str(fault.status) in understanding.failure


@pytest.mark.parametrize("stall", [hang(), drip()])
def test_one_deadline_ends_a_stalled_call_and_all_later_ones(stall):
    with ModelServer(stall) as server:
        understanding, model = ask(server, seconds=0.5)
        phrased = phrase(model, "Sorry.", {}, Dialogue(), "hi")
    assert "did not answer in time" in understanding.failure
    assert (phrased.text, len(model.attempts)) == ("Sorry.", 1)


def test_a_hanging_endpoint_leaves_time_for_the_next_and_is_not_asked_again():
    with ModelServer(hang()) as stuck, ModelServer(GOOD, words("Here you are.")) as spare:
        understanding, model = ask(stuck, spare, seconds=3)
        phrased = phrase(model, "Done.", {}, Dialogue(), "hi")
    assert (understanding.intent, phrased.by_model) == ("track", True)
    assert [attempt["provider"] for attempt in model.attempts] == ["p1", "p2", "p2"]


def test_nothing_is_sent_once_the_time_is_up():
    with ModelServer(GOOD) as server:
        understanding, _ = ask(server, seconds=0)
    assert (server.requests, understanding.failure) == ([], "p1: the turn's time ran out")


def test_an_endpoint_without_schemas_gets_json_mode_from_then_on():
    with ModelServer(GOOD, schemas=False) as server:
        assert [ask(server)[0].intent for _ in range(2)] == ["track", "track"]
    assert [request.format for request in server.requests] == ["json_schema", "json_object", "json_object"]


def test_a_rejection_that_json_mode_does_not_cure_is_not_remembered():
    with ModelServer(error(400, "Too long."), error(400, "Too long."), GOOD) as server:
        assert [ask(server)[0].intent for _ in range(2)] == [None, "track"]
    assert server.requests[-1].format == "json_schema"


def test_an_option_that_the_endpoint_rejects_is_left_out():
    def reply(body):
        return error(400, "Unsupported value: 'temperature'") if "temperature" in body else GOOD

    with ModelServer(reply) as server:
        assert [ask(server)[0].intent for _ in range(2)] == ["track", "track"]
    assert [request.format for request in server.requests] == ["json_schema"] * 3


@pytest.mark.parametrize("key", ["", "sk-its-own"])
def test_nothing_from_the_environment_reaches_an_endpoint(monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")
    with ModelServer(GOOD) as server:
        understand(desk(), "hi", Dialogue(), Model([server.endpoint(api_key=key)], 30))
    (request,) = server.requests
    assert "ambient" not in str(request.headers)
    assert request.headers.get("authorization") == (f"Bearer {key}" if key else None)


@pytest.mark.parametrize(
    "echo", [error(401, "Bad key sk-loop***"), error(404, "sk-loopback-key"), understood("sk-loopback-key")]
)
def test_a_key_is_never_recorded(echo):
    with ModelServer(echo) as server:
        understanding, model = ask(server)
    assert "sk-loop" not in json.dumps([model.attempts, understanding.to_data(), repr(model.endpoints)])


def test_a_redirect_is_not_followed():
    with ModelServer(GOOD) as elsewhere:
        moved = error(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with ModelServer(moved) as server:
            assert ask(server)[0].intent is None
    assert elsewhere.requests == []


def test_what_is_kept_of_an_answer_is_bounded_and_storable():
    with ModelServer(words("\x00\ud800" + "x" * 50_000), Reply("x" * 2_000_000)) as server:
        understanding, model = ask(server)
    raw = model.attempts[0]["raw"]
    assert raw.startswith("\ufffd\ufffdx")
    assert len(raw) < 10_000
    assert "more than 1,000,000 bytes" in understanding.failure


def test_an_unusable_key_fails_over_without_raising():
    with ModelServer(GOOD) as server:
        model = Model([Endpoint("bad", server.url, "密钥\nsecret", "m"), server.endpoint()], 30)
        assert understand(desk(), "hi", Dialogue(), model).intent == "track"
    assert "secret" not in str(model.attempts)


def test_a_connection_is_kept_between_turns():
    with ModelServer(GOOD) as server:
        ask(server), ask(server)
    assert len({request.port for request in server.requests}) == 1


def test_turns_in_many_threads_each_get_their_own_answer():
    def turn(order):
        return understand(desk(), order, Dialogue(), Model([server.endpoint()], 30)).entities

    orders = [f"A{number}" for number in range(1000, 1032)]
    with (
        ModelServer(lambda body: understood("track", order_id=body["messages"][-1]["content"])) as server,
        ThreadPoolExecutor(16) as pool,
    ):
        assert list(pool.map(turn, orders)) == [{"order_id": order} for order in orders]
