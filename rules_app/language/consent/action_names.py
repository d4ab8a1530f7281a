"""The words that a customer may use for an action, derived from the action's label."""

import re
from typing import NamedTuple

from ..text import FUNCTION_WORDS, is_chinese, words

# The commonest actions are known in both languages, whichever the label is written in.
_TRANSLATIONS = {"refund": "退款", "return": "退货", "cancel": "取消", "exchange": "换货", "book": "预订"}
_ZH_FORMS = {"退款": ["退钱", "退"], "退货": ["退回", "退"], "换货": ["换"], "预订": ["预定", "订"]}
_LIGHT_VERBS = frozenset(
    ["start", "make", "issue", "request", "create", "open", "process", "submit", "place"]
)
_ZH_LIGHT = re.compile("^(?:申请|办理|发起|提交|确认)(?=..)")
_UNDOING = re.compile(r"\b(?:cancel|stop|undo|reject|decline|deny|withdraw)\b|取消|撤销|拒绝|停止")
_CHANGES = frozenset(["change", "modify", "edit", "update", "amend", "修改", "更改", "变更", "更新"])
_NEVER = "(?!)"


class ActionNames(NamedTuple):
    """Regular expressions for the ways of naming an action.

    For "Book a table", `act` matches "book it", `thing` matches "the table", and `noun` matches "booking".
    `zh_act` is `act` in Chinese, such as 退了吧.
    """

    act: str
    zh_act: str
    thing: str
    noun: str
    verbs: frozenset[str]


def action_names(label: str, *, changes: bool = False) -> ActionNames:
    """Verbs such as "change" count only with `changes`, since "change it" may mean changing the request."""
    parts = [word for word in words(label) if word != "act" and word not in FUNCTION_WORDS]
    english = [word for word in parts if not is_chinese(word) and word.isalpha() and len(word) > 1]
    runs = [word for word in parts if is_chinese(word)]
    chinese = [_ZH_LIGHT.sub("", run) for run in runs]
    verbs = {*english[: 2 if _LIGHT_VERBS & {*english[:1]} else 1], *(run[:2] for run in chinese)}
    # "Cancel a return" does not name a return.
    searched = " ".join(verbs if _UNDOING.search(" ".join(verbs)) else parts)
    for verb, zh in _TRANSLATIONS.items():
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
    return ActionNames(
        act=f"{_any({verb for verb in verbs if not is_chinese(verb)})}(?: {thing})?",
        zh_act=f"{zh_verb}掉?(?:(?:这个)?{zh_thing})?",
        thing=thing,
        noun=f"(?:{own_noun})",
        verbs=frozenset(verbs),
    )


def _any(choices: set[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(filter(None, choices), reverse=True))) or _NEVER})"
