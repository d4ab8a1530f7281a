"""Telling an error from data, where it comes with a 200, from a handler, or in a report of success."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rules_app import engine

# Keys are compared in lower case, without `_` and `-`.
_GOOD_FLAGS = {"ok", "success", "succeeded", "successful", "issuccess"}
_BAD_FLAGS = {"iserror", "haserror", "haserrors", "failed"}
_ERRORS = {
    *("error", "errors", "err", "exception", "fault", "usererrors"),
    *("errorcode", "errcode", "errormessage", "errormsg", "errmsg", "errortype", "errordescription"),
}
_STATUSES = {"status", "statuscode", "httpstatus", "code", "result", "outcome", "state"}
_WRAPPERS = {"result", "data", "response", "body", "structuredcontent", "content", "text"}
# What an error may come with, and still be nothing but an error.
_ABOUT_AN_ERROR = {
    *(*_GOOD_FLAGS, *_BAD_FLAGS, *_ERRORS, *_STATUSES),
    *("message", "msg", "detail", "details", "reason", "title", "type", "content", "path", "timestamp"),
    *("requestid", "traceid", "retryafter"),
}

_NOTHING = ("", "0", "ok", "none", "null", "false", "success")
_FAILED = ("failed", "failure", "fail")
_UNSURE = re.compile(
    r"(?!no(?:error|fail))\w*(?:error|errored|failed|failure)|exception|timeout|timedout|unknown|unavailable"
    r"|notfound|invalid|unauthori[sz]ed|forbidden|ko|nok|false"
)
# An action may be meant to bring these about. Each has the stem by which its name would say so.
_TURNED_DOWN = {"declined": "declin", "rejected": "reject", "denied": "deny", "refused": "refus"}

_PAGE = re.compile(
    r"<!doctype\s+html|<html[\s>]|\A\W*<(?:head|body|title|meta|script|h[1-6]|div|p|pre|center|br|b)[\s/>]",
    re.IGNORECASE,
)
_ERROR_TEXT = re.compile(
    r"\W*(?:(?:\w*error|\w*exception|failed|failure|fatal)(?: \d+)?\s*(?:[:!(.]|$)"
    r"|error (?:executing|calling|invoking|while)\b|failed to\b|an error occurred|traceback \(most"
    r"|(?:\d{3} )?(?:internal server error|bad gateway|service unavailable|gateway time))"
    r"|\s*<.*<(?:\w+:)?(?:error|fault)>\s*[^<\s]|\s*(?:<\?.*\?>\s*)?<errors?[\s>]|\s*<.*<\w+:fault[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_MAY_HAVE_RUN = re.compile(r"timed?[ _-]?out|partial|unknown|internal|upstream|gateway", re.IGNORECASE)
_NOT_FOUND = re.compile(r"not[ _-]?found|no[ _]such|does ?n[o']t exist|\b404\b", re.IGNORECASE)
_LOOKED_AT, _DEEPEST = 2000, 3


@dataclass(frozen=True)
class Sign:
    """What shows that a result is an error. With `plain`, it says that nothing was done."""

    why: str
    plain: bool = False


def is_page(result: Any) -> bool:
    if not isinstance(result, str) or result.lstrip().startswith(("{", "[")):
        return False
    return bool(_PAGE.search(result[:_LOOKED_AT]))


def error_in_effect(result: Any, meant: Collection[str] = (), depth: int = 0) -> Sign | None:
    """`meant` are the action's names and values: one that sets a status to `failed` may answer so."""
    if is_page(result):
        return Sign("it is an HTML page")
    result = _unpacked(result)
    if isinstance(result, str):
        if result.lstrip().startswith('{"'):
            return Sign("it is JSON that cannot be read")
        return _error_in_text(result)
    if result is False and not depth:
        return Sign("it is false")
    inner = result if isinstance(result, list) else []
    if isinstance(result, dict):
        parts = _parts(result)
        if signs := [*_flags(parts), *_statuses(parts, meant), *_errors(parts)]:
            mixed = any(parts.get(key) is True for key in _GOOD_FLAGS) or _says(_MAY_HAVE_RUN, parts)
            return Sign(signs[0].why, any(sign.plain for sign in signs) and not mixed)
        # An action that sends a text may give it back, so inside a result only JSON is looked at.
        inner = [_unpacked(value) for key, value in parts.items() if key in _WRAPPERS]
    nested = (one for one in inner if isinstance(one, dict | list) and depth < _DEEPEST)
    sign = next(filter(None, (error_in_effect(one, meant, depth + 1) for one in nested)), None)
    return sign and Sign(f"in a part of it, {sign.why.removeprefix('in a part of it, ')}")


def error_in_read(result: Any) -> Sign | None:
    """A record's own `status` and `error` are what was asked for, so they count only on their own."""
    result = _unpacked(result)
    if isinstance(result, str):
        return _error_in_text(result)
    if not isinstance(result, dict):
        return None
    parts = _parts(result)
    if sign := next(_flags({key: value for key, value in parts.items() if key != "failed"}), None):
        return sign
    return _only_an_error(parts)


def error_in_lookup(result: Any) -> Sign | None:
    """`{"ok": false}` may be the very answer, and so may an error which says that there is no such thing."""
    parts = _parts(result) if isinstance(result, dict) else {}
    sign = _only_an_error(parts)
    return None if sign and _says(_NOT_FOUND, parts) else sign


def _only_an_error(parts: dict[str, Any]) -> Sign | None:
    beside = parts.keys() - _ABOUT_AN_ERROR - ({"jsonrpc", "id"} if "jsonrpc" in parts else set())
    if any(_is_set(parts[key]) for key in beside):
        return None
    if _word(parts.get("status")) == "error":
        return Sign("its `status` is `error`")
    return next(_errors(parts), None)


def _flags(parts: dict[str, Any]) -> Iterator[Sign]:
    for key, value in parts.items():
        if key in _GOOD_FLAGS and _word(value) in ("false", "0", "no"):
            yield Sign(f"its `{key}` is false", plain=True)
        elif key in _BAD_FLAGS and _word(value) == "true":
            yield Sign("it is marked as an error")


def _statuses(parts: dict[str, Any], meant: Collection[str]) -> Iterator[Sign]:
    """Beside other data, a status may be that of the thing which was acted on."""
    bare = parts.keys() <= _ABOUT_AN_ERROR
    explained = bool(parts.keys() & {"message", "msg"})
    for key in sorted(parts.keys() & _STATUSES):
        word = _word(parts[key])
        stem = "fail" if word in _FAILED else _TURNED_DOWN.get(word, word)
        says_no = word in _FAILED or word in _TURNED_DOWN
        if says_no or (_UNSURE.fullmatch(word) and (key, word) != ("state", "false")):
            if not any(stem in one or word == one for one in map(_word, meant)):
                yield Sign(f"its `{key}` tells of a failure", plain=bare and says_no)
        elif re.fullmatch(r"[45]\d\d", word) and ("status" in key or (key == "code" and explained)):
            yield Sign(f"its `{key}` is {word}")


def _errors(parts: dict[str, Any]) -> Iterator[Sign]:
    return (Sign("it holds an error") for key in parts.keys() & _ERRORS if _is_set(parts[key]))


def _error_in_text(text: str) -> Sign | None:
    return Sign("it reads as an error") if _ERROR_TEXT.match(text[:_LOOKED_AT]) else None


def _unpacked(result: Any) -> Any:
    """Tools often give their JSON as text."""
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        with suppress(engine.InvalidValue):
            return engine.parse_json(result)
    return result


def _parts(result: dict[Any, Any]) -> dict[str, Any]:
    return {_word(key): value for key, value in result.items()}


def _word(value: Any) -> str:
    return re.sub(r"[\s_-]", "", str(value).lower()) if isinstance(value, str | int) else ""


def _is_set(value: Any) -> bool:
    values = value.values() if isinstance(value, dict) else [value]
    return any(_word(one) not in _NOTHING if isinstance(one, str) else one for one in values)


def _says(words: re.Pattern[str], parts: dict[str, Any]) -> bool:
    return any(words.search(str(value)) for key, value in parts.items() if key in _ABOUT_AN_ERROR)
