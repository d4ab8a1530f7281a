"""Whether free text, a choice or a yes-or-no value says what the conversation says, in other words."""

import re
from collections.abc import Sequence
from decimal import Decimal

from rules_app.names import name_words

from ..consent.yes_or_no import judge
from ..numerals import in_digits
from ..text import FUNCTION_CHARACTERS, codes, content_words, fold, is_chinese, web_addresses, words
from .sources import Sources

_SHORT_TEXT = 3
# Words that a paraphrase may add without claiming anything new.
_NEUTRAL = re.compile(
    r"\b(?:customer|user|says?|said|wants?|item|product|order|they|their)\b|商品|客户|用户", re.I
)
_CLAUSE = re.compile(r"[^,.;!?。()]+")
_CONTRAST = re.compile(r"\b(?:but|and)\b|但")
_INQUIRY = re.compile(r"(?:do|did|must) i\b|(?:is|are) (?:an?|the)\b|(?:what|where|how|why|if|whether)\b")
_ABSENCE = re.compile(
    r"\b(?:no|not|never|without|none|false|lost|missing|forgot|dont|didnt|cant|cannot)\b|n't|[没不无未丢]"
)
# The words of a flag's name that say nothing of what it is about, as in `is_gift`.
_FLAG_WORDS = ("has", "include", "includes", "add", "use", "enable", "enabled", "wants", "needs", "required")


def invents_no_id(text: str, sources: Sources) -> bool:
    return all(
        sources.has(token) or (token.isdecimal() and Decimal(token) in sources.numbers)
        for token in (*codes(text), *web_addresses(text))
    )


def is_retold(text: str, sources: Sources) -> bool:
    """Whether the words of `text` appear in any order: all for a name or address, and most for a sentence."""
    if not invents_no_id(text, sources):
        return False
    found = [sources.has_word(word) for word in content_words(text) if not codes(word)]
    if codes(text):
        return all(found)
    return sum(found) > (len(found) / 2 if len(found) > _SHORT_TEXT else max(0, len(found) - 1))


def is_spelt_out(text: str, sources: Sources) -> bool:
    """Whether an id is made of numbers and whole words that appear: "twelve", or `damaged_item`."""

    def appears(word: str) -> bool:
        root = re.sub(r"(?:ing|ed|e|s)$", "", word)
        forms = [root + ending for ending in ("", "e", "s", "es", "ed", "ing")] if len(root) > 2 else []
        return any(map(sources.has, [word, *forms]))

    if not is_retold(text, sources):
        return False
    spoken = Sources([in_digits(fold(said)) for said in sources.said], "")
    has_codes = all(sources.has(code) or spoken.has(code.lstrip("0")) for code in codes(text))
    return has_codes and all(appears(word) for word in content_words(text) if not codes(word))


def is_reworded(text: str, sources: Sources) -> bool:
    """Whether most of the words that make a claim appear. Chinese is compared character by character."""
    claim = _NEUTRAL.sub(" ", text)
    if codes(text):
        return is_retold(claim, sources)
    characters = [
        character
        for run in filter(is_chinese, words(claim))
        for character in run
        if character not in FUNCTION_CHARACTERS
    ]
    found = [sources.has_word(word) for word in content_words(claim) if not is_chinese(word)]
    found += map(sources.has, characters)
    return 2 * sum(found) + bool(characters) > len(found)


def says_whether(name: str, texts: Sequence[str]) -> bool | None:
    """Whether the last clause that mentions `name` affirms it: "no receipt" is False, and a question None."""
    for text in reversed(texts):
        for clause in reversed(_CLAUSE.findall(_CONTRAST.sub(",", fold(text)))):
            if _has_all_words(name, Sources([clause], "")):
                return None if _INQUIRY.match(clause.strip()) else not _ABSENCE.search(clause)
    return None


def _has_all_words(name: str, sources: Sources) -> bool:
    wanted = content_words(name)
    return bool(wanted) and all(
        sources.has(word) if codes(word) else sources.has_word(word) for word in wanted
    )


def has_flag(name: str, value: bool, sources: Sources) -> bool:
    """Whether the customer gave a plain yes or no that agrees, or named the flag and did not deny it."""
    if ("yes" if value else "no") in {judge(text) for text in sources.said}:
        return True
    about = " ".join(word for word in name_words(name) if word not in _FLAG_WORDS) or name
    return _has_all_words(about, sources) and says_whether(about, sources.said) in (None, value)


def has_choice(name: str, value: str, sources: Sources) -> bool:
    if value.lower() in ("yes", "no") and has_flag(name, value.lower() == "yes", sources):
        return True
    return sources.has(value) or _has_all_words(" ".join(name_words(value)), sources)
