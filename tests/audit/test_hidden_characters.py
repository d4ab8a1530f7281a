import pytest
from django.http import HttpResponse

from audit_app.display.hidden_characters import reveal_in_pages, revealed


@pytest.mark.parametrize("text", ["a\tb\r\nc", "می\u200cخواهم", "👩\u200d💻 ❤\ufe0f\u200d🔥", "שלום 退款"])
def test_ordinary_writing_is_left_alone(text):
    assert revealed(text) == text


@pytest.mark.parametrize("hidden", "\x1b\x85\xad\u200b\u200d\u200f\u202e\u2066\u3164\ufeff\U000e0041")
def test_what_hides_or_reorders_is_spelt_out(hidden):
    assert revealed(f"pa{hidden}id") == f"pa[U+{ord(hidden):04X}]id"


def test_a_page_shows_it_and_sends_back_what_was_there():
    page = '<p title="{0}" data-text="{1}">{0}</p><input value="{1}"><textarea>\n{1}</textarea>{0}'
    middleware = reveal_in_pages(lambda request: HttpResponse(page.format("\u202e", "\u202e")))
    assert middleware(None).text == page.format("[U+202E]", "\u202e")
