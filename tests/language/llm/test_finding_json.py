import pytest

from rules_app.engine import InvalidValue
from rules_app.language.llm.json_text import read_json

A, OTHER = '{"intent": "a", "quote": "} ``` \\" </think> [{"}', '{"intent": "b"}'
PLAIN = '{"intent": "a"}'


@pytest.mark.parametrize(
    "text",
    [
        A,
        f"```json\n{A}\n```",
        f"[{A}]",
        f"<think>{OTHER}</think>{A}",
        f"{OTHER} or not </think>\n```\n{A}\n```",
        f"Sure! Here it is:\n```JSON\n{PLAIN}\n```\nAnything else?",
        f'For {{name}} and [1], "quoted {PLAIN} :-{{ and {{}} or [] or {{"id": 1}}',
        f'The form is {{"intent": ...}}, so: {PLAIN}',
        f"Not {OTHER}, but:\n```json\n{PLAIN}",
        f"{PLAIN}\n{PLAIN}",
        f"[THINK]{OTHER}[/THINK]{PLAIN}<|im_end|>",
        f"<thought>They wrote </think>{OTHER}, oddly</thought> So: {PLAIN}",
    ],
)
def test_the_answer_is_found(text):
    assert read_json(text, ["intent"])["intent"] == "a"


@pytest.mark.parametrize(
    "text",
    [
        "No idea.",
        f"{PLAIN} or {OTHER}",
        f'{{"intent": "b", "entities": {PLAIN}',
        f'{{"intent": oops, "entities": {PLAIN}}}',
        f'A draft: {PLAIN}. Final: {{"intent": "b",}}',
        f"<think>{PLAIN}</think>",
        '{"findings": [{"item": 1}, oops], "more": []}',
        "I cannot read these [] chats.",
        '{"' * 100_000,
        "{ " * 100_000,
        "</think>" * 50_000,
    ],
    ids=lambda text: text[:30],
)
def test_a_part_a_draft_or_one_of_two_is_not_the_answer(text):
    with pytest.raises(InvalidValue):
        read_json(text, ["intent", "findings"])


@pytest.mark.parametrize(("text", "found"), [("```json\n[]\n```", []), ('Found: [{"a": 1}].', [{"a": 1}])])
def test_a_bare_list_is_found(text, found):
    assert read_json(text, ["findings"]) == found
