import pytest

from rules_app.models import Request
from tests.agents import words as text_of
from tests.assistants.scans.end_to_end.steps import report, start
from tests.language.model_server import words

MESSAGE = {"author": "Bo", "text": "Could you tell me whether the delivery will still come on Friday? " * 2}
LONG = {
    "me": "Robin",
    "items": [
        {"id": f"chat{number}", "messages": [{"mine": True, "text": "Hello"}, *[MESSAGE] * 25]}
        for number in range(18)
    ],
}
NOTHING = '{"findings": []}'


def counting(tokens, **more):
    return words(NOTHING, usage={"prompt_tokens": tokens, "completion_tokens": 5}, **more)


@pytest.mark.parametrize("tokens", [100, 2050, 4096, 6000, 8192])
def test_a_scan_whose_prompt_was_cut_is_no_all_clear(gate, model, client, tokens):
    model.script(counting(tokens))
    scan = start(gate, **LONG)
    told = report(gate, scan)
    assert len(model.requests[0].text) > 70_000
    assert (told["status"], len(model.requests), Request.objects.get().status) == ("stopped", 1, "failed")
    assert told["note"].startswith("The items have not been checked")
    assert f"only {tokens:,} tokens were read" in told["note"]
    page = text_of(client.get(scan.get_absolute_url()))
    assert "have not been checked" in page
    assert "There is no finding" not in page


@pytest.mark.parametrize("characters_each", [3, 4, 6])
def test_a_long_scan_that_was_read_whole_is_done(gate, model, characters_each):
    model.script(
        lambda body: counting(sum(len(one["content"]) for one in body["messages"]) // characters_each)
    )
    told = report(gate, start(gate, **LONG))
    assert (told["status"], told["note"]) == ("done", "")


def test_a_long_scan_with_no_count_says_that_it_cannot_tell(gate, model):
    model.script(counting(None))
    assert "may not have been read" in report(gate, start(gate, **LONG))["note"]


@pytest.mark.parametrize("finish", ["length", "MAX_TOKENS", "model_length", "error"])
def test_a_scan_whose_answer_was_cut_is_no_all_clear(gate, model, finish):
    model.script(counting(1500, finish=finish))
    told = report(gate, start(gate))
    assert (told["status"], "cut short" in told["note"]) == ("stopped", True)
