"""Recognising an error in a result that came as a success: a 200, a handler's value or a caller's report."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jiter

from rules_app import engine

# Keys are compared in lower case, without `_` and `-`.
_GOOD_FLAGS = {"ok", "success", "succeeded", "successful", "issuccess"}
_BAD_FLAGS = {"iserror", "haserror", "haserrors", "failed"}
_ERRORS = {
    *("error", "errors", "err", "exception", "fault", "usererrors"),
    *("errorcode", "errcode", "errormessage", "errormsg", "errmsg", "errortype", "errordescription"),
}
_STATUSES = {"status", "statuscode", "httpstatus", "code", "result", "resultcode", "outcome", "state", "ack"}
_WRAPPERS = {"result", "data", "response", "body", "structuredcontent", "content", "text", "meta", "status"}
_MESSAGES = {"message", "msg", "detail"}
# A result that has only these keys holds no data besides the error.
_ABOUT_AN_ERROR = {
    *(*_GOOD_FLAGS, *_BAD_FLAGS, *_ERRORS, *_STATUSES, *_MESSAGES),
    *("details", "reason", "title", "type", "content", "path", "timestamp"),
    *("requestid", "traceid", "retryafter"),
}

_NOTHING = re.compile(r"0*|ok|none|null|false|success(?:ful)?|noerrors?")
_FAILED = ("failed", "failure", "fail", "unsuccessful")
_UNSURE = re.compile(
    r"(?!no(?:error|fail))\w*(?:error|errored|failed|failure)|exception|timeout|timedout|unknown|unavailable"
    r"|notfound|invalid|unauthori[sz]ed|forbidden|ko|nok|notok|err|false"
)
# An action such as `reject_claim` is meant to cause one of these. The stem is looked for in its names.
_TURNED_DOWN = {"declined": "declin", "rejected": "reject", "denied": "deny", "refused": "refus"}

_PAGE = re.compile(
    r"<!doctype\s+html|<html[\s>]|\A\W*(?:<!--[^>]*>\s*)*"
    r"<(?:head|body|title|meta|script|style|h[1-6]|div|span|table|form|main|font|p|pre|center|br|b)[\s/>]",
    re.IGNORECASE,
)
_JSON_OBJECT = re.compile(r'[\s\[]*\{\s*"')
# jiter refuses a number of several thousand digits.
_TOO_MANY_DIGITS = re.compile(r"(?<!\d)(\d{1000})\d+")
_ERROR_TEXT = re.compile(
    r"\W*(?:(?:\w*error|\w*exception|fail|failed|failure|fatal)(?: \d+)?\s*(?:[:!(.]|$)"
    r"|error (?:executing|calling|invoking|while)\b|failed to\b|an error occurred|traceback \(most"
    r"|(?:\d{3} )?(?:internal server error|bad gateway|service unavailable|gateway time))"
    r"|\s*<.*<(?:\w+:)?(?:error|fault)>\s*(?!0<|false<)[^<\s]|\s*(?:<\?.*\?>\s*)?<errors?[\s>]|\s*<.*<\w+:fault[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_MAY_HAVE_RUN = re.compile(r"timed?[ _-]?out|partial|unknown|internal|upstream|gateway", re.IGNORECASE)
_CRASH = re.compile(r"traceback|connection|(?:error|status|code|http)\W{0,3}5\d\d\b", re.IGNORECASE)
_OUTAGE = re.compile(
    r"timed?[ _-]?out|unavailable|internal|upstream|gateway|rate[ _-]?limit|too many requests|maintenance"
    r"|unauthori[sz]ed",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(r"not[ _-]?found|no[ _]such|does ?n[o']t exist|\b404\b", re.IGNORECASE)
_MAX_CHARACTERS, _MAX_DEPTH = 2000, 3


@dataclass(frozen=True)
class Sign:
    """Why a result looks like an error. `plain` means that the result clearly says that nothing was done."""

    why: str
    plain: bool = False


def is_page(result: Any) -> bool:
    if not isinstance(result, str) or result.lstrip().startswith(("{", "[")):
        return False
    return bool(_PAGE.search(result[:_MAX_CHARACTERS]))


def error_in_effect(result: Any, meant: Collection[str] = (), depth: int = 0) -> Sign | None:
    """Looks for an error in the result of an action that has an effect.

    `meant` are the action's names and values. An action that sets a status to `failed` may rightly answer
    with that word.
    """
    if is_page(result):
        return Sign("it is an HTML page")
    result = unpacked(result)
    if not depth and _word(result) == "false":
        return Sign("it is false")
    if isinstance(result, str):
        if _JSON_OBJECT.match(result):
            return Sign("it is JSON that cannot be read")
        return _error_in_text(result)
    inner = result if isinstance(result, list) else []
    if isinstance(result, dict):
        parts = _normalised(result)
        if signs := [*_flags(parts), *_statuses(parts, meant), *_errors(parts), *_error_messages(parts)]:
            mixed = any(parts.get(key) is True for key in _GOOD_FLAGS) or _mentions(_MAY_HAVE_RUN, parts)
            return Sign(signs[0].why, any(sign.plain for sign in signs) and not mixed)
        inner = [unpacked(value) for key, value in parts.items() if key in _WRAPPERS]
        # GraphQL puts a mutation's errors under its name.
        payloads = parts["data"].values() if isinstance(parts.get("data"), dict) else ()
        for payload in (_normalised(one) for one in payloads if isinstance(one, dict)):
            inner += [{"errors": value} for key, value in payload.items() if key.endswith("usererrors")]
        # Many shops put the record under its name, as in {"refund": {"status": "failed"}}.
        records = parts.values() if len(parts) == 1 and not depth else ()
        statuses = (one.get("status") for one in records if isinstance(one, dict))
        inner += [{"status": status} for status in statuses if _word(status) in _FAILED]
    nested = (one for one in inner if isinstance(one, dict | list) and depth < _MAX_DEPTH)
    sign = next(filter(None, (error_in_effect(one, meant, depth + 1) for one in nested)), None)
    return sign and Sign(f"in a part of it, {sign.why.removeprefix('in a part of it, ')}")


def error_in_read(result: Any) -> Sign | None:
    """Looks for an error in the result of an action that only reads.

    A record's own `status` and `error` are data, so they count only if the result holds nothing else.
    """
    result = unpacked(result)
    if isinstance(result, str):
        return _error_in_text(result)
    if not isinstance(result, dict):
        return None
    parts = _normalised(result)
    if sign := next(_flags({key: value for key, value in parts.items() if key != "failed"}), None):
        return sign
    return _only_an_error(parts)


def error_in_lookup(result: Any) -> Sign | None:
    """Looks for an error in a lookup's result. `{"ok": false}` and "not found" are valid answers."""
    parts = _normalised(result) if isinstance(result, dict) else {}
    sign = _only_an_error(parts)
    if parts.keys() <= _ABOUT_AN_ERROR:
        codes = (_word(value) for key, value in parts.items() if key in _STATUSES and "status" in key)
        refuses = sign or any(_flags(parts)) or parts.keys() <= _MESSAGES
        if any(re.fullmatch(r"5\d\d|40[138]|429", code) for code in codes) or (
            refuses and _mentions(_OUTAGE, parts)
        ):
            return Sign("it tells of an outage")
    return None if sign and _mentions(_NOT_FOUND, parts) else sign


def is_refusal(error: Any) -> bool:
    """Whether a tool's error turns the call down, and tells of no fault in which it may have run."""
    text = error if isinstance(error, str) else engine.dump_json(error)
    return not (is_page(error) or _MAY_HAVE_RUN.search(text) or _CRASH.search(text))


def _only_an_error(parts: dict[str, Any]) -> Sign | None:
    """Finds an error in a result that holds no other data."""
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
    """Finds statuses that mean failure. Beside other data, one may describe the thing acted on."""
    bare = parts.keys() <= _ABOUT_AN_ERROR
    explained = bool(parts.keys() & {"message", "msg"})
    for key in sorted(parts.keys() & _STATUSES):
        word = _word(parts[key])
        stem = "fail" if word in _FAILED else _TURNED_DOWN.get(word, word)
        says_no = word in _FAILED or word in _TURNED_DOWN
        if says_no or (_UNSURE.fullmatch(word) and not (key in ("state", "ack") and word == "false")):
            if not any(stem in one or word == one for one in map(_word, meant)):
                yield Sign(f"its `{key}` tells of a failure", plain=bare and says_no)
        elif re.fullmatch(r"[45]\d\d", word) and ("status" in key or (key == "code" and explained)):
            yield Sign(f"its `{key}` is {word}")


def _errors(parts: dict[str, Any]) -> Iterator[Sign]:
    for key in parts.keys() & _ERRORS:
        if _is_set(parts[key]) and not (key.endswith("code") and _word(parts[key]) == "200"):
            yield Sign("it holds an error")


def _error_messages(parts: dict[str, Any]) -> Iterator[Sign]:
    """Finds error messages. Beside other data a text may be one that the action sent, so it is ignored."""
    if parts.keys() <= {"text", *_ABOUT_AN_ERROR} and not any(parts.get(key) is True for key in _GOOD_FLAGS):
        for key in sorted(parts.keys() & {"text", *_STATUSES, *_MESSAGES}):
            if isinstance(parts[key], str) and " " in parts[key] and _error_in_text(parts[key]):
                yield Sign(f"its `{key}` reads as an error")
        if parts.get("type") == "error":
            yield Sign("it is marked as an error")


def _error_in_text(text: str) -> Sign | None:
    return Sign("it reads as an error") if _ERROR_TEXT.match(text[:_MAX_CHARACTERS]) else None


def unpacked(result: Any) -> Any:
    """Parses JSON that came as text, as it often does from tools. It may hold any number, even NaN."""
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        with suppress(engine.InvalidValue):
            return engine.parse_json(result)
        with suppress(ValueError):
            return jiter.from_json(_TOO_MANY_DIGITS.sub(r"\1", result).encode(), catch_duplicate_keys=True)
    return result


def _normalised(result: dict[Any, Any]) -> dict[str, Any]:
    return {_word(key): value for key, value in result.items()}


def _word(value: Any) -> str:
    return re.sub(r"[\s_-]", "", str(value).lower()) if isinstance(value, str | int) else ""


def _is_set(value: Any) -> bool:
    values = value.values() if isinstance(value, dict) else [value]
    return any(
        not _NOTHING.fullmatch(_word(item)) if isinstance(item, str | int) else item for item in values
    )


def _mentions(words: re.Pattern[str], parts: dict[str, Any]) -> bool:
    return any(words.search(str(value)) for key, value in parts.items() if key in _ABOUT_AN_ERROR)
