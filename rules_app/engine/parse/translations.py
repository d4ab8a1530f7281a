"""Messages that are given in several languages.

A file may give one as a map, such as `{en: Hello, zh: 你好}`. It is kept as the single text
`[en] Hello [zh] 你好`, which fits a form's box or a spreadsheet's cell as any other message does.
"""

import re
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any

from babel.localedata import exists

from ..problems import InvalidValue, quote
from .plain import check_text

LANGUAGE_CODE = r"[a-z]{2,3}(?:-[A-Za-z0-9]{2,8}){0,2}"

_TAG = re.compile(rf"\[({LANGUAGE_CODE})\](?!\()")
MESSAGE_ACTIONS = ("ACT_SEND_MESSAGE", "ACT_REFUSE", "ACT_HANDOFF")


@lru_cache(maxsize=4096)
def by_language(message: str) -> Mapping[str, str]:
    """A message's texts, by language. One that names no language is under "".

    Raises `InvalidValue` for a language that is unknown, repeated or has no text.
    """
    if not (first := _TAG.match(message)) or not _is_language(first[1]):
        return {"": message}
    texts: dict[str, str] = {}
    _, *parts = _TAG.split(message)
    for language, text in zip(parts[::2], parts[1::2], strict=True):
        if _checked(language) in texts:
            raise InvalidValue(f"the language {quote(language)} is given twice; remove one")
        if not text.strip():
            raise InvalidValue(f"the language {quote(language)} has no text; write one, or remove it")
        texts[language] = text.strip()
    return texts


def in_language(message: str, wanted: str) -> tuple[str, str]:
    """The language and text to show: the one wanted, else a variety of it, else the first."""
    texts = by_language(message)
    if len(texts) == 1:
        return next(iter(texts.items()))
    same = (one for one in texts if one.casefold() == wanted.casefold())
    related = (one for one in texts if one.partition("-")[0] == wanted.partition("-")[0])
    language = next(same, None) or next(related, None) or next(iter(texts))
    return language, texts[language]


def as_one_text(given: Mapping[Any, Any]) -> str:
    """A map of languages to texts, as it is kept. Raises `InvalidValue`."""
    if not given:
        raise InvalidValue("it has no language; write a text, or a map such as `{en: Hello, zh: 你好}`")
    for language, text in given.items():
        _checked(str(language))
        if not isinstance(text, str):
            raise InvalidValue(f"expected text for {quote(language)}, not {quote(text)}; put it in quotes")
        if tag := _TAG.search(text):
            raise InvalidValue(f"{quote(tag[0])} would start another language; use other brackets")
    message = " ".join(f"[{language}] {check_text(text).strip()}" for language, text in given.items())
    by_language(message)
    return message


def with_language_maps(document: Mapping[str, Any]) -> dict[str, Any]:
    """A rulebook's document with its messages as maps again, which read better in YAML and JSON."""
    copy = deepcopy(dict(document))
    for owner, key in messages_in(copy):
        if "" not in (texts := by_language(owner[key])) and as_one_text(texts) == owner[key]:
            owner[key] = dict(texts)
    return copy


def messages_in(document: Mapping[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Where a compiled rulebook's document has a message: the map that holds each, and its key."""
    actions = list(document.get("actions", {}).values())
    rules = [rule for rule in document.get("rules", ()) if rule.get("action") in MESSAGE_ACTIONS]
    places = [
        *((field, "ask") for field in document.get("fields", {}).values()),
        *((action["say"], key) for action in actions for key in action.get("say", ())),
        *((check, "message") for action in actions for check in action.get("prechecks", ())),
        *((rule.get("params", {}), "content") for rule in rules),
        (document.get("fallback", {}), "content"),
    ]
    return [(owner, key) for owner, key in places if isinstance(owner.get(key), str)]


def _is_language(code: str) -> bool:
    return bool(re.fullmatch(LANGUAGE_CODE, code)) and exists(code.partition("-")[0])


def _checked(code: str) -> str:
    if not _is_language(code):
        raise InvalidValue(f"{quote(code)} is not a language code; use one such as `en`, `zh` or `pt-BR`")
    return code
