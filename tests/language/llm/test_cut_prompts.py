import pytest

from rules_app.language import Dialogue, Model, understand
from rules_app.language.llm.completions import was_cut
from rules_app.oversight.adviser.model import Asker, Unanswered
from tests.language.books import desk
from tests.language.model_server import ModelServer, words

LONG = "Where is my order, which should have come last week? " * 600


def track(**usage):
    return words('{"intent": "track", "confidence": 1}', usage=usage)


def test_a_turn_drops_the_answer_to_a_cut_prompt_and_asks_the_next_endpoint():
    with ModelServer(track(prompt_tokens=1024)) as small, ModelServer(track(prompt_tokens=8000)) as large:
        alone = understand(desk(), LONG, Dialogue(), Model([small.endpoint()], 30))
        assert (alone.intent, len(small.requests)) == (None, 1)
        assert "the prompt was cut" in alone.failure
        model = Model([small.endpoint("small"), large.endpoint("large")], 30)
        assert understand(desk(), LONG, Dialogue(), model).intent == "track"
    assert [bool(attempt["problem"]) for attempt in model.attempts] == [True, False]


def test_cached_tokens_that_are_counted_apart_were_read_too():
    with ModelServer(track(prompt_tokens=600, cache_read_input_tokens=7400)) as server:
        assert understand(desk(), LONG, Dialogue(), Model([server.endpoint()], 30)).intent == "track"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(track(prompt_tokens=2048), "the prompt was cut"), (words("<think>So far it seems"), "cut short")],
)
def test_the_adviser_takes_no_cut_prompt_or_answer(reply, cause):
    with ModelServer(reply) as server, pytest.raises(Unanswered, match=cause):
        Asker([server.endpoint()])("Advise.", LONG)


@pytest.mark.parametrize(
    ("sentence", "fewest_tokens"),
    [
        ("Could you send me the receipt tomorrow? ", 8),
        ("Пришлёшь мне завтра фотографию чека? ", 6),
        ("क्या आप मुझे कल रसीद भेज सकते हैं? ", 9),
        ("你明天能把收据发给我吗？", 6),
    ],
)
def test_a_cut_is_told_from_a_thrifty_tokenizer_in_any_script(sentence, fewest_tokens):
    assert not was_cut(sentence * 2000, fewest_tokens * 2000)
    assert was_cut(sentence * 2000, 2050)
