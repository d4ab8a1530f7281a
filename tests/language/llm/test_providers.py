"""Each provider's known behaviour, imitated on loopback."""

import json
from dataclasses import replace

import pytest

from rules_app import health
from rules_app.language import Dialogue, Endpoint, Model, understand
from rules_app.language.llm.embeddings import embed
from rules_app.language.llm.endpoints import Options
from rules_app.language.llm.model import Question
from rules_app.language.llm.presets import PRESETS
from rules_app.language.llm.schema import TEXT, strict_object
from rules_app.language.replies.rewording import phrase
from tests.language.books import booking, desk
from tests.language.model_server import ModelServer, Reply, error, hang, truncated, understood, words

ANSWER = '{"intent": "track", "confidence": 1}'
GOOD = words(ANSWER)
MESSAGE = "where is my parcel for 5 Birch Lane"


def ask(*endpoints, book=None, message=MESSAGE):
    return understand(book or desk(), message, Dialogue(), Model(endpoints, 30))


def status():
    return health.calls["provider", "main"]["problem"]


def caps(server):
    return [one.body.get("max_completion_tokens", one.body.get("max_tokens")) for one in server.requests]


def thinker(needs):
    def reply(body):
        spent = min(needs, body.get("max_completion_tokens", needs))
        usage = {"completion_tokens": spent, "completion_tokens_details": {"reasoning_tokens": spent}}
        return words(ANSWER, usage=usage) if spent == needs else words("", finish="length", usage=usage)

    return reply


@pytest.mark.parametrize("chosen", [{"preset": "openai"}, {"model": "gpt-5-mini"}, {"model": "openai/o3"}])
def test_openai_is_left_room_to_reason(chosen):
    with ModelServer(thinker(20_000)) as server:
        assert ask(server.endpoint(**chosen)).intent == "track"
    assert caps(server) == [25_000]


def test_a_cut_off_answer_gets_more_room_which_is_remembered():
    with ModelServer(thinker(20_000)) as server:
        assert [ask(server.endpoint()).intent for _ in range(2)] == ["track", "track"]
    assert caps(server) == [4096, 32_768, 32_768]


def test_a_question_with_one_try_also_gets_more_room_but_not_without_end():
    question = Question("extract", "Read.", [], str, strict_object({"intent": TEXT}))
    with ModelServer(truncated()) as server:
        assert Model([server.endpoint()], 30).ask(question).value is None
    assert caps(server) == [4096, 32_768, 65_536]
    assert status() == "gave no usable answer, because it was cut short"


def test_an_administrators_cap_is_never_raised():
    with ModelServer(thinker(20_000)) as server:
        assert ask(server.endpoint(token_cap=500)).model_unavailable
    assert set(caps(server)) == {500}


@pytest.mark.parametrize(
    ("is_wrong", "message"),
    [
        (lambda body: "temperature" in body, "'temperature' does not support 0 with this model."),
        (lambda body: "max_tokens" not in body, "Unrecognized request argument: max_completion_tokens"),
        (
            lambda body: "max_completion_tokens" in body,
            "max_tokens is too large: 4096. It takes at most 2048.",
        ),
        (
            lambda body: "max_completion_tokens" in body,
            "The maximum context length is 4096 tokens. You requested 900 and 4096 in the completion.",
        ),
        (lambda body: body["messages"][0]["role"] == "system", "'role' does not support 'system'"),
        (lambda body: body.get("enable_thinking") is not False, "enable_thinking must be set to false"),
    ],
)
def test_a_rejected_parameter_is_corrected_once_and_strict_output_stays(is_wrong, message):
    with ModelServer(lambda body: error(400, message) if is_wrong(body) else GOOD) as server:
        assert [ask(server.endpoint()).intent for _ in range(2)] == ["track", "track"]
    assert [request.format for request in server.requests] == ["json_schema"] * 3


def test_dashscope_is_told_not_to_think_unless_the_model_must():
    must = error(400, "The value of the enable_thinking parameter is restricted to True.")
    with ModelServer(GOOD, must, GOOD) as server:
        assert [ask(server.endpoint(preset="dashscope")).intent for _ in range(2)] == ["track", "track"]
    assert [request.body.get("enable_thinking") for request in server.requests] == [False, False, None]


@pytest.mark.parametrize(
    ("fault", "reason", "requests"),
    [
        (
            error(429, "You exceeded your current quota.", code="insufficient_quota"),
            "(insufficient_quota)",
            1,
        ),
        (error(400, "Your credit balance is too low."), "quota or credit", 1),
        (error(402, "Pay."), "quota or credit", 1),
        (error(200, "No.", code=402), "status 402: its quota", 1),
        (error(400, f"Filtered: {MESSAGE}", code="content_filter", param="prompt"), "content filter", 1),
        (words("", finish="content_filter"), "content filter", 3),
        (error(401, "Incorrect API key provided: sk-loop***", code="invalid_api_key"), "the API key", 1),
        (Reply('[{"error": {"message": "API key not valid: sk-loop"}}]', 400), "the API key", 1),
        (error(404, "No.", code="DeploymentNotFound"), "no such model or deployment", 1),
        (error(400, "Shorten it.", code="context_length_exceeded"), "too long", 1),
        (error(429, "Too many max_tokens.", {"Retry-After": "0"}), "rate limit", 3),
        (error(403, MESSAGE, code=MESSAGE), "status 403", 1),
        (hang(), "did not answer in time (timeout after 0.2 s)", 1),
    ],
)
def test_status_has_the_reason_and_no_key_or_customers_words(fault, reason, requests):
    with ModelServer(fault) as server:
        model = Model([server.endpoint(timeout=0.2 if fault == hang() else None)], 30)
        understanding = understand(desk(), MESSAGE, Dialogue(), model)
    assert (understanding.model_unavailable, len(model.attempts)) == (True, requests)
    assert reason in status()
    assert "Birch" not in status() + understanding.failure
    assert "sk-loop" not in status() + json.dumps(model.attempts)


@pytest.mark.parametrize(
    ("pasted", "path"),
    [
        ("/openai/deployments/d/chat/completions?api-version=9", "/d/chat/completions?api-version=9"),
        ("/openai/deployments/d/?api-version=9", "/d/chat/completions?api-version=9"),
        ("/openai/deployments/d", "/d/chat/completions?api-version=2024-10-21"),
        ("?api-version=9", "/mine/chat/completions?api-version=9"),
    ],
)
def test_an_azure_address_works_as_it_is_pasted(pasted, path):
    with ModelServer(GOOD) as server:
        origin = server.url.rsplit("/", 2)[0]
        assert ask(Endpoint("main", origin + pasted, "azure-key", "mine")).intent == "track"
    (request,) = server.requests
    assert request.path == f"/openai/deployments{path}"
    assert (request.headers["api-key"], request.headers.get("authorization")) == ("azure-key", None)


def test_azure_embeddings_go_to_their_own_deployment():
    with ModelServer(Reply('{"data": [{"embedding": [3, 4]}]}')) as server:
        address = f"{server.url}/openai/deployments/chat?api-version=9"
        assert embed(replace(server.endpoint(model="small"), base_url=address), ["a"], 30) == [[0.6, 0.8]]
    assert server.requests[0].path.endswith("/deployments/small/embeddings?api-version=9")


@pytest.mark.parametrize(
    ("address", "preset", "completed"),
    [
        ("https://mine.openai.azure.com/", "azure", "https://mine.openai.azure.com/openai/v1"),
        ("https://api.groq.com", "groq", "https://api.groq.com/openai/v1"),
        ("http://gpu:11434", "ollama", "http://gpu:11434/v1"),
        ("https://notopenrouter.ai/x/chat/completions", "other", "https://notopenrouter.ai/x"),
        *((one.address, name, one.address) for name, one in PRESETS.items() if one.address and one.hosts),
    ],
)
def test_a_service_is_recognised_from_its_address(address, preset, completed):
    endpoint = Endpoint("main", address, "", "m")
    assert (endpoint.preset, endpoint.address()) == (PRESETS[preset], (completed, {}))


@pytest.mark.parametrize(
    ("preset", "formats"),
    [("anthropic", ["json_schema", None]), ("", ["json_schema", "json_object", None])],
)
def test_anthropic_is_not_left_in_json_mode(preset, formats):
    def reply(body):
        kind = body.get("response_format", {}).get("type")
        why = (
            "response_format.type: should be 'json_schema'" if kind == "json_object" else "Grammar too large"
        )
        return error(400, why) if kind else GOOD

    with ModelServer(reply) as server:
        assert ask(server.endpoint(preset=preset)).intent == "track"
    assert [request.format for request in server.requests] == formats


@pytest.mark.parametrize(
    ("generated", "rooms"),
    [('{"temperature": json_schema', [4096] * 3), ("max completion tokens reached", [4096, 32_768, 4096])],
)
def test_one_bad_generation_at_groq_leaves_strict_output_on(generated, rooms):
    message = "Generated JSON does not match the expected schema."
    bad = error(400, message, code="json_validate_failed", failed_generation=generated)
    with ModelServer(bad, GOOD) as server:
        assert [ask(server.endpoint()).malformed for _ in range(2)] == [1, 0]
    assert [request.format for request in server.requests] == ["json_schema"] * 3
    assert (caps(server), server.requests[-1].body["temperature"]) == (rooms, 0)


@pytest.mark.parametrize(("message", "again"), [("Invalid schema.", "json_object"), ("Odd.", "json_schema")])
def test_one_agents_rejected_schema_does_not_affect_another(message, again):
    with ModelServer(error(400, message), understood(None)) as server:
        for book in (booking(), desk(), booking()):
            assert not ask(server.endpoint(), book=book).model_unavailable
    assert [one.format for one in server.requests] == ["json_schema", "json_object", "json_schema", again]


@pytest.mark.parametrize(("model", "requests"), [("Qwen/Qwen3-8B", 1), ("deepseek-r1", 1), ("unnamed", 2)])
def test_a_model_that_loops_when_greedy_is_not_left_greedy(model, requests):
    with ModelServer(lambda body: GOOD if body["temperature"] else truncated("<think>Wait, " * 9)) as server:
        assert ask(server.endpoint(model=model)).intent == "track"
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    "reply",
    [
        words('Perhaps {"intent": "refund", "confidence": 1}. No.\n</think>\n\n' + ANSWER),
        words(ANSWER, reasoning_content='{"intent": "refund", "confidence": 1}'),
        words(None, reasoning_content=ANSWER),
        words([{"type": "thinking", "text": '{"intent": "refund"}'}, {"type": "text", "text": ANSWER}]),
        words(f"<think>{'Hmm. ' * 20_000}</think>{ANSWER}"),
    ],
    ids=["lone tag", "apart", "misfiled", "parts", "long"],
)
def test_thinking_is_not_the_answer(reply):
    with ModelServer(reply) as server:
        model = Model([server.endpoint()], 30)
        assert understand(desk(), MESSAGE, Dialogue(), model).intent == "track"
    assert [ANSWER in attempt["raw"] for attempt in model.attempts] == [True]


def test_a_draft_in_unfinished_thinking_is_not_taken():
    with ModelServer(words("", reasoning_content=f"It may be {ANSWER}, but")) as server:
        assert ask(server.endpoint()).model_unavailable


def test_thinking_is_never_shown_to_the_customer():
    with ModelServer(words("They seem rude.</think>All done.")) as server:
        assert phrase(Model([server.endpoint()], 30), "Done.", {}, Dialogue(), "hi").text == "All done."


def test_ollama_gets_the_cap_that_it_obeys_and_its_cut_prompt_is_on_status():
    with ModelServer(words(ANSWER, usage={"prompt_tokens": 4096})) as server:
        assert ask(server.endpoint(preset="ollama"), message="a b, " * 4000).model_unavailable
    assert server.requests[0].body["max_tokens"] == 4096
    assert "larger context window" in status()


def test_an_endpoint_that_ignores_the_cap_is_sent_its_older_name():
    with ModelServer(words(ANSWER, usage={"completion_tokens": 900})) as server:
        ask(server.endpoint(token_cap=100)), ask(server.endpoint(token_cap=100))
    assert [request.body.get("max_tokens") for request in server.requests] == [None, 100]


def test_a_providers_own_options_override_its_preset():
    extra = {"thinking": None, "top_p": 0.9}
    options = {"temperature": "none", "token_cap": 700, "key_header": "X-Key", "extra_body": extra}
    with ModelServer(GOOD) as server:
        ask(server.endpoint(preset="deepseek")), ask(server.endpoint(preset="deepseek", **options))
    usual, own = server.requests
    assert (usual.body["thinking"], usual.format) == ({"type": "disabled"}, "json_object")
    assert own.body.keys() == {"model", "messages", "response_format", "max_tokens", "top_p"}
    assert (own.headers["x-key"], own.headers.get("authorization")) == ("sk-loopback-key", None)


def test_extra_parameters_cannot_offer_tools():
    with pytest.raises(ValueError, match="leave out tools"):
        Options(extra_body={"tools": []})
