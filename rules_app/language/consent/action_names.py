"""The words by which an answer may name the action that waits, taken from its label."""

import re
from typing import NamedTuple

from ..text import FUNCTION_WORDS, is_chinese, words

# The commonest actions are known in both languages, whichever the label is written in.
_PAIRS = {"refund": "退款", "return": "退货", "cancel": "取消", "exchange": "换货", "book": "预订"}
_ZH_FORMS = {"退款": ["退钱", "退"], "退货": ["退回", "退"], "换货": ["换"], "预订": ["预定", "订"]}
_LIGHT = frozenset(["start", "make", "issue", "request", "create", "open", "process", "submit", "place"])
_ZH_LIGHT = re.compile("^(?:申请|办理|发起|提交|确认)(?=..)")
_UNDOING = re.compile(r"\b(?:cancel|stop|undo|reject|decline|deny|withdraw)\b|取消|撤销|拒绝|停止")
_CHANGES = frozenset(["change", "modify", "edit", "update", "amend", "修改", "更改", "变更", "更新"])
_NEVER = "(?!)"


class Naming(NamedTuple):
    """Regular expressions for "book it" and 退了吧, for "the table", and for the `noun` of "my booking"."""

    act: str
    zh_act: str
    thing: str
    noun: str
    verbs: frozenset[str]


def naming(label: str, *, changes: bool = False) -> Naming:
    """Since "change it" may be said of the request, such verbs count only with `changes`."""
    parts = [word for word in words(label) if word != "act" and word not in FUNCTION_WORDS]
    english = [word for word in parts if not is_chinese(word) and word.isalpha() and len(word) > 1]
    runs = [word for word in parts if is_chinese(word)]
    chinese = [_ZH_LIGHT.sub("", run) for run in runs]
    verbs = {*english[: 2 if _LIGHT & {*english[:1]} else 1], *(run[:2] for run in chinese)}
    # "Cancel a return" is no return.
    searched = " ".join(verbs if _UNDOING.search(" ".join(verbs)) else parts)
    for verb, zh in _PAIRS.items():
        if re.search(rf"\b{verb}(?:s|ing|lation)?\b|{zh}", searched):
            verbs |= {verb, zh, *_ZH_FORMS.get(zh, ())}
    if changes and verbs & _CHANGES:
        verbs |= {"change", "update", "修改", "改"}
    elif not changes:
        verbs -= _CHANGES
    noun = _any({"order", *english})
    thing = f"(?:it|that|this|them|(?:the|my|this|that|an?) {noun}(?: {noun})?)"
    zh_verb = _any({*filter(is_chinese, verbs), *runs})
    zh_thing = _any({"订单", "它", *(run[2:] for run in chinese), *(run[-2:] for run in chinese if run[3:])})
    own_noun = "cancell?ation" if "cancel" in verbs else f"{_any({*english, *verbs} - {'order'})}(?:ing)?"
    return Naming(
        act=f"{_any({verb for verb in verbs if not is_chinese(verb)})}(?: {thing})?",
        zh_act=f"{zh_verb}掉?(?:(?:这个)?{zh_thing})?",
        thing=thing,
        noun=f"(?:{own_noun})",
        verbs=frozenset(verbs),
    )


def _any(choices: set[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(filter(None, choices), reverse=True))) or _NEVER})"
