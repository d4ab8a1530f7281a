from random import Random

import pytest

from audit_app.recording import spellings
from audit_app.recording.spellings import Finder

PIECES = [*"aab112 .-_@,éÉ()+*ß", "%40", "\\u00e9", "&amp;"]


@pytest.mark.parametrize("whole_words", [False, True])
def test_one_pass_over_a_text_finds_what_a_search_for_each_value_does(monkeypatch, whole_words):
    random = Random(whole_words)
    values = ["".join(random.choices(PIECES, k=random.randint(1, 9))) for _ in range(120)]
    texts = ["".join(random.choices([*values, *PIECES, *" " * 60], k=8)) for _ in range(100)]
    finder, found = Finder(values, whole_words=whole_words), []
    for few in (0, len(values)):
        monkeypatch.setattr(spellings, "_FEW_KEYS", few)
        found.append([finder.find(text) for text in [*texts, *map(str.upper, texts)]])
    assert found[0] == found[1]
    assert sum(map(len, found[0])) > len(texts)
