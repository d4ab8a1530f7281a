"""Recognising the words with which a customer steers a conversation, in English and Chinese.

They say how a message relates to the request in progress: "instead" replaces it, and "also" adds to it.
"""

import re

from ..text import fold
from .message_forms import drops_request

_INSTEAD = re.compile(
    r"\b(?:instead|rather|on second thoughts?|changed my mind)\b|改主意|不如|干脆|改为(?=[取退])"
)
_ACTUALLY = re.compile(r"\b(?:actually|i meant?|just|sorry|wait)\b|还是|其实|直接|说错|搞错")
_ADDS = re.compile(
    r"\b(?:also|as well|after(?: that|wards)|same (?:thing )?(?:for|with|goes))\b|\btoo\b(?! \w)|\btoo please"
    r"|^(?:oh,? )?(?:and|plus|then)\b|也|另外|还有|还要|顺便|然后|同样|一起"
)
_OPENS_WITH_NO = re.compile(
    r"(?:no|nope|nah)\b(?! (?:problem|worries|rush|idea|wait))|不(?:用|要|对|是)?了?\W"
)
_HEDGED_YES = re.compile(
    r"(?:y(?:es|eah|ep|up)|ok(?:ay)?|sure|fine|alright|go ahead)\b.*"
    r"\b(?:but|if|unless|only|provided|as long as|after|once|later|tomorrow|not)\b"
    r"|(?:好|是|对|行|可以|确认).*(?:不过|但|如果|除非|只要|前提|明天|以后)"
)
_REPEAT = re.compile(
    r"(?:(?:sorry|um+|wait|please|抱歉|不好意思)\W*)*(?:what|huh|eh|pardon(?: me)?|come again|sorry(?=\?)"
    r"|(?:(?:can|could|would) you )?(?:please )?(?:repeat(?: that| it| the question| yourself)?"
    r"|say (?:that |it )?(?:again|one more time)|ask (?:me )?(?:that )?again)|(?:one more time|again)(?=.)"
    r"|what (?:was that|did you (?:just )?(?:say|ask)|was (?:the|your) question)(?: again)?"
    r"|i (?:didn'?t|did not|don'?t) (?:catch|get|hear|understand)(?: that| you| it)?"
    r"|(?:你|您)?(?:刚才?)?(?:说|问)?的?(?:什么|啥)|我?没(?:听|看)(?:清|懂|明白)楚?"
    r"|(?:请|麻烦|能|可以|能不能)?(?:你|您)?(?:再说|再问|再发|重复)(?:一遍|一次|一下)?吗?)(?:\W*please)?\W*"
)
_DROPS_ALL = re.compile(
    r"(?:(?:no|actually|sorry|wait|oh|please|just|算了|不)\W*)*"
    r"(?:neither(?: of them| one)?|none of (?:them|it|that|those)|no to (?:both|all|everything)(?: of them)?"
    r"|(?:forget(?: about)?|never ?mind|drop|stop|skip|leave|keep) (?:(?:it|them) (?:all|both)|everything"
    r"|(?:all|both)(?: of (?:it|them|that))?)|start (?:over|again)"
    r"|(?:两个|全部?)?都(?:不\w{1,2}了|算了吧?)|重新开始)(?:\W*(?:please|thanks))?\W*"
)
_STEERING = re.compile(
    r"\b(?:actually|instead|also|as well|by the way|btw|on second thoughts?|before that|after that"
    r"|(?:hold|hang) on|quick question|you know what)\b|\b(?:too|first|then)(?=\W*$)"
    r"|^(?:(?:no|ok|okay|oh|and|but|then|now|first|wait|sorry|so|well|um)\b\W*)+"
    r"|还是|顺便|另外|还有|然后|对了|其实|等一?下|等等|^那就?|^先|^再|也"
)
_ORDINALS = (
    r"\b(?:first|former|1st)\b|^1$|第一|前者|前一",
    r"\b(?:second|latter|2nd)\b|^2$|第二|后者|后一",
)
_ORDINAL_ALONE = re.compile(r"(?:the )?\w+(?: one| option)?(?:,? please)?\W*")


def replaces(message: str) -> bool:
    """Whether the customer plainly gives up the request in progress for the one in this message."""
    return bool(_INSTEAD.search(fold(message))) or drops_request(message) or opens_with_no(message)


def reconsiders(message: str) -> bool:
    """Whether the customer may have changed their mind, as in "actually, cancel it"."""
    return _ACTUALLY.search(fold(message)) is not None


def adds(message: str) -> bool:
    """Whether the message asks for something as well as the request in progress."""
    return bool(_ADDS.search(fold(message))) and not replaces(message)


def cancels_a_thing(message: str) -> bool:
    """Whether the message says "cancel it", and not only "cancel" or "cancel that"."""
    return re.search(r"\bcancel it\b|取消[了掉]?吧", fold(message)) is not None


def opens_with_no(message: str) -> bool:
    return _OPENS_WITH_NO.match(fold(message)) is not None


def is_hedged_yes(message: str) -> bool:
    """Whether the message agrees, but with a condition or a delay."""
    return _HEDGED_YES.match(fold(message)) is not None


def asks_to_repeat(message: str) -> bool:
    text = fold(message)
    clauses = [clause.strip() for clause in re.split(r"[,.](?=.)", text)]
    return bool(_REPEAT.fullmatch(text)) or all(map(_REPEAT.fullmatch, clauses))


def drops_everything(message: str) -> bool:
    return _DROPS_ALL.fullmatch(fold(message)) is not None


def without_steering(text: str) -> str:
    """A folded text without words such as "actually" and "also", which say nothing about its intent."""
    return _STEERING.sub(" ", text.strip())


def ordinal(message: str) -> int | None:
    """0 for "the first", 1 for "the second", and otherwise None."""
    found = [place for place, words in enumerate(_ORDINALS) if re.search(words, fold(message))]
    return found[0] if len(found) == 1 else None


def choice(message: str) -> int | None:
    """As `ordinal`, if the message says nothing else."""
    return ordinal(message) if _ORDINAL_ALONE.fullmatch(fold(message)) else None
