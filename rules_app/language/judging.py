"""Judging the answer to a confirmation.

The grammar is closed: a message is a yes only if all of it is made of the phrases below. A condition,
a question, a negation or a value has no place in it, so none needs to be recognised.
"""

import re
from typing import Literal

from .text import HAN, fold

Verdict = Literal["yes", "no", "other"]

_MAX_LENGTH = 120
_MAX_WORDS = 16

_THAT_IS = "(?:that's|thats|that is|this is|it's|it is)"
_VERY = "(?:(?:absolutely|exactly|quite|totally|definitely|completely|all) )?"
_YES = (
    "yes|y|yeah|yea|yep|yup|aye|ok|okay|alright|all right|sure(?: thing)?|for sure|of course|certainly"
    f"|absolutely|definitely|indeed|affirmative|{_VERY}(?:correct|true)|exactly|agreed|confirm(?:ed)?"
    "|approved?|you bet|by all means|carry on|continue|let's go|that (?:would|will) be (?:great|fine|good)"
    "|(?:go ahead|proceed)(?: with (?:it|that))?(?: and do (?:it|that))?|go for it|please do"
    "|(?:let's )?do (?:it|that|so)|confirm (?:it|that)|i (?:do )?(?:confirm|agree|approve|accept)"
    "|i(?: am|'m) (?:sure|certain|positive)"
    f"|{_THAT_IS} {_VERY}(?:right|correct|true|accurate|fine|good|ok|okay)"
    f"|{_THAT_IS} (?:what i want|a yes)|you(?: are|'re) {_VERY}(?:right|correct)"
    "|(?:that )?(?:sounds|looks) (?:good|great|right|fine)(?: to me)?|(?:that )?works for me|that works"
)
_COURTESY = "please|pls|thanks(?: a lot)?|thank you(?: (?:very|so) much)?|many thanks|thx|cheers"
_BEFORE_YES = f"{_COURTESY}|great|perfect|good|cool|👍"
_AFTER_YES = "now|right away|i do|i would|i am|it is|that's it|you can|you may|sir|ma'am"
_NO = (
    "no|n|nope|nah|negative|no way|stop|abort|never ?mind|forget (?:it|that)|leave it|wrong|incorrect"
    "|(?:absolutely|definitely|certainly|of course|better) not|not (?:now|yet|today|at all|any ?more)"
    "|(?:don't|dont|do not)(?: (?:do (?:it|that)|proceed|go ahead))?|i(?: would|'d) rather not"
    "|i (?:don't|do not)(?: (?:want (?:it|that|to)|agree|confirm))?|(?:i )?decline|i(?:'ve)? changed my mind"
    f"|{_THAT_IS} (?:wrong|incorrect|false|not (?:right|correct|true))"
)
_BEFORE_NO = f"{_COURTESY}|sorry|actually|oh|wait"
_AFTER_NO = "keep it|i'm good|i'm fine"
_SARCASM = re.compile(r"\b(?:yeah,? (?:yeah|sure)|sure,? sure)\b")

# One Chinese clause. 是 only opens one, since 可以是可以 is a hedge.
_ZH_YES = (
    "嗯*(?:是的?|嗯嗯)?"
    "(?:好的?|好[啊呀嘞滴]|对的?|行啊?|可以[的啊]?|当然|没问题|没错|同意|正确|就这样|就这么办)*"
    "(?:[请我]?(?:确认无误|确认|確認|确定|確定|继续)|我同意)?"
)
_ZH_NO = "(?:我|先|暂时|还是)?(?:不(?:是的?|对|行|好|可以|同意|确认|要|用|需要|必)?[了啦]?|否|别了?|算了吧?)+"
_ZH_COURTESY = "(?:谢谢[你您啦了]?|謝謝|多谢|感谢|麻烦[你您]?了|辛苦了)"

# An answer may name the action, as in "yes, cancel it", but only the one that waits.
_VERBS = {
    "refund": "退款",
    "return": "退货",
    "cancel": "取消",
    "exchange": "换货",
}
_OBJECT = "(?: (?:it|that|(?:the|my|this) order))?"
_ZH_OBJECT = "(?:订单)?"


def judge(message: str, about: str = "") -> Verdict:
    """`about` is the name of the action that waits. With it, "yes, cancel it" and 确认退货 can be a yes."""
    text = fold(message)
    if len(text) > _MAX_LENGTH or ".." in text or "。。" in text or _SARCASM.search(text):
        return "other"
    parts = re.findall(rf"[{HAN}]+|[^\s,.!;~。、—{HAN}]+", text.replace(" - ", " "))
    if len(parts) > _MAX_WORDS:
        return "other"
    english = "".join(f"{part} " for part in parts if not re.match(f"[{HAN}]", part))
    chinese = [re.sub(f"{_ZH_COURTESY}$", "", part) for part in parts if re.match(f"[{HAN}]", part)]
    chinese = [clause for clause in chinese if clause not in ("", "嗯")]
    named = {verb: zh for verb, zh in _VERBS.items() if re.search(f"{verb}|{zh}", fold(about))}
    if _is_yes(english, chinese, named):
        return "yes"
    return "no" if _is_no(english, chinese, can_cancel="cancel" not in named) else "other"


def _is_yes(english: str, chinese: list[str], named: dict[str, str]) -> bool:
    after = "|".join([_AFTER_YES, *(f"(?:and )?{verb}{_OBJECT}" for verb in named)])
    if named:
        action = f"(?<=确[认定])(?:{'|'.join(named.values())}){_ZH_OBJECT}$"
        chinese = [re.sub(action, "", clause) for clause in chinese]
    agreed = all(re.fullmatch(_ZH_YES, clause) for clause in chinese)
    return agreed and _made_of(english, _BEFORE_YES, _YES, after, needed=not chinese)


def _is_no(english: str, chinese: list[str], *, can_cancel: bool) -> bool:
    """A bare "cancel" calls the action off, unless the action is itself a cancellation."""
    no, zh_no = (f"{_NO}|cancel(?: that)?", f"{_ZH_NO}|取消吧?") if can_cancel else (_NO, _ZH_NO)
    declined = all(re.fullmatch(zh_no, clause) for clause in chinese)
    return declined and _made_of(english, _BEFORE_NO, no, _AFTER_NO, needed=not chinese)


def _made_of(text: str, opening: str, core: str, closing: str, *, needed: bool) -> bool:
    """Whether `text` is only such phrases, with at least one of `core` if that is `needed`."""
    rest = f"(?:(?:{core}) (?:(?:{core}|{opening}|{closing}) )*)"
    return re.fullmatch(f"(?:(?:{opening}) )*{rest}{'' if needed else '?'}", text) is not None
