"""Judging the customer's answer to a confirmation question.

The grammar is closed: a message is a yes only if all of it is made of the phrases listed here. Conditions,
questions, negations and values are not in the list, so they need not be recognised. Throughout, `about` is
the label of the action that is waiting.
"""

import re
from typing import Literal

from ..text import HAN, fold, is_chinese
from .action_names import ActionNames, action_names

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
    "嗯*(?:(?:是的){1,3}|是啊?|嗯嗯)?"
    "(?:好的?|好[啊呀嘞滴]|对[的啊]?|行[啊的]?|可以[的啊]?|当然|没问题|没错|同意|正确|就这样|就这么办)*"
    "(?:[请我]?(?:确认无误|确认|確認|确定|確定|继续)|我同意)?"
)
_ZH_NO = "(?:我|先|暂时|还是)?(?:不(?:是的?|对|行|好|可以|同意|确认|要|用|需要|必)?[了啦]?|否|别了?|算了吧?)+"
_ZH_COURTESY = "(?:谢谢[你您啦了]?|謝謝|多谢|感谢|麻烦[你您]?了|辛苦了)"
_SMILE = re.compile(r"(?<!\S)(?::-?\)|:d|\^_?\^)(?!\S)|:-?\)$|[😊🙂😀☺]")

_WANT = "(?:(?:i (?:do )?want to|i(?: would|'d) like to|let's|you can|just) )?"
_ZH_WANT = "(?:那?就|请|麻烦你?)?(?:帮我|给我|我要|我想)?"
_LEANING = (
    "then|well|so|oh|ah|fine|right|good|great|perfect|cool|nice|lovely|excellent|awesome|brilliant|super"
    "|k|kk|okey|okie|ya|yah|yess+|mhm|uh[ -]huh|very (?:well|good)|all good|no problem|no worries|👍|👌|✅"
    "|go|go on|deal|i (?:guess|think|suppose) so"
)
_ZH_LEANING = (
    "(?:那就?|就)?(?:[嗯恩哦噢是好对行要成]|可以|没问题|没错|确[认定]|同意|继续|这样|很好|太好|不错)"
    "[的吧啊呀了啦嘞哒]{0,2}"
)
_CORRECTING = "only|just the|but|instead|meant?|first|second|other|both|go ahead|proceed|yes"
_POLITE_NO = re.compile(r"\b(?:thanks?|thx|cheers|good|fine)\b|谢|不用了|不需要了")
_INVITATION = re.compile(
    r"\?|\b(?:anything|something|else|let (?:me|us) know|if you|feel free)\b|其他|还有|如[果有需]"
)
_ID = r"(?:order )?#?[a-z]*-?\d[a-z\d-]*"


def judge(message: str, about: str = "") -> Verdict:
    """Whether the message is a yes, a no or neither. With `about`, "yes, cancel it" can be a yes."""
    english, chinese = _clauses(fold(message))
    names = action_names(about)
    if _is_yes(english, chinese, names):
        return "yes"
    return "no" if _is_no(english, chinese, names) else "other"


def leans_yes(message: str, about: str = "") -> bool:
    """Whether the message has only agreeing words but is not a plain yes. Such a message never confirms."""
    if judge(message, about) != "other":
        return False
    english, chinese = _clauses(fold(message), keep_fillers=True)
    names = action_names(about, changes=True)
    core = f"{_YES}|{_LEANING}|{_WANT}{names.act}"
    beside = f"{_COURTESY}|{_AFTER_YES}|and|with {names.thing}"
    clause = f"(?:{_ZH_LEANING})*(?:{_ZH_WANT}{names.zh_act}了?吧?)?"
    agreed = all(re.fullmatch(clause, part) or re.fullmatch(_ZH_YES, part) for part in chinese)
    return agreed and _made_of(english, beside, core, beside, needed=not chinese)


def withdraws(message: str, about: str = "") -> bool:
    """Whether the message calls off the request, and says nothing else."""
    if judge(message, about) == "no":
        return True
    names = action_names(about, changes=True)
    text = re.sub(rf"(?<=[{HAN}]) ?{_ID} ?(?=[了啦])|^{_ID} ?(?=[不别])", "", fold(message))
    text = re.sub(rf"([不别][要用想]?再?{names.zh_act}) ?{_ID}", r"\1", text)
    english, chinese = _clauses(text)
    request = "(?:it|that|this|(?:the|my|this|that) request)"
    which = f"(?: (?:(?:for|of|on) )?{_ID})?"
    refusal = (
        f"(?:i )?(?:don't|dont|do not|no longer|no need to)(?: (?:want|need)(?: to)?)?"
        f" (?:{names.act}|{names.thing}){which}(?: any ?more| after all)?"
        f"|{_WANT}(?:cancel|stop|withdraw|drop|call off|forget(?: about)?|never ?mind)"
        f" (?:the|my|this|that) (?:{names.noun}(?: request)?|request){which}|{_WANT}withdraw {request}"
    )
    core = f"{_no(names)}|{refusal}|(?:scratch|drop|forget about) {request}|no need|call it off"
    undo = f"(?:cancel|stop)(?: {request})?"
    if not names.verbs & {"cancel", "stop"}:
        core += f"|{undo}"
    zh_refusal = f"(?:我|请)?(?:先|暂时|还是)?(?:不[要用想]?|别)再?{names.zh_act}了?吧?"
    zh_refusal += (
        f"|{_ZH_WANT}(?:撤回|撤销|取消)(?:我的|这个)?(?:(?!取消订单){names.zh_act}(?:申请)?|申请)吧?"
    )
    zh_no = f"(?:{_zh_no(names)})?(?:{zh_refusal}|停止?|不[办弄]了)?"
    declined = all(re.fullmatch(zh_no, clause) for clause in chinese)
    opening = f"{_BEFORE_NO}|ok|okay|just"
    return declined and _made_of(english, opening, core, f"{_AFTER_NO}|then|cancel that", needed=not chinese)


def withdraws_by_name(message: str, about: str) -> bool:
    """Whether the message withdraws the request in words that can mean nothing else, unlike "no thanks"."""
    names = action_names(about, changes=True)
    # In "no, cancel that" the verb does not name the action, even if the action is a cancellation.
    text = re.sub(r"(?<!t )\b(?:cancel|stop)(?: that)?(?=\W*$)", "", fold(message))
    name = rf"\b(?:{names.act}|{names.noun}|request|withdraw)\b|{names.zh_act}|申请"
    return withdraws(message, about) and re.search(name, text) is not None


def takes_back(message: str, reply: str) -> bool:
    """Whether a no, straight after `reply`, withdraws the request and does not just decline further help."""
    return not _POLITE_NO.search(fold(message)) and not _INVITATION.search(fold(reply))


def agrees_to_withdraw(message: str, about: str) -> bool:
    """Whether the message is a yes to "Do you want to withdraw it?", which "yes, refund it" is not."""
    verbs = [
        "Withdraw a request 撤回申请",
        *(["Cancel a request"] if "cancel" not in action_names(about).verbs else []),
    ]
    return any(judge(message, verb) == "yes" for verb in verbs)


def refuses(message: str, about: str) -> bool:
    """Whether the message opens with a no, and the rest neither reverses it nor asks for something else."""
    opening, *rest = re.split(r"[,.!;。—]| - ", fold(message))
    if judge(opening, about) != "no" or any(judge(one, about) == "yes" for one in rest):
        return False
    names = action_names(about, changes=True)
    others = " ".join(one for one in rest if not withdraws(one, about))
    return not re.search(rf"\d|\b(?:{names.act}|{_CORRECTING})\b|{names.zh_act}|[只改换]", others)


def _clauses(text: str, *, keep_fillers: bool = False) -> tuple[str, list[str]]:
    """The English words and Chinese clauses. Both are empty if the text is long, sarcastic or trails off."""
    if len(text) > _MAX_LENGTH or ".." in text or "。。" in text or _SARCASM.search(text):
        return "", []
    parts = re.findall(rf"[{HAN}]+|[^\s,.!;~。、—{HAN}]+", _SMILE.sub(" ", text).replace(" - ", " "))
    if len(parts) > _MAX_WORDS:
        return "", []
    english = "".join(f"{part} " for part in parts if not is_chinese(part))
    chinese = [re.sub(f"{_ZH_COURTESY}$", "", part) for part in parts if is_chinese(part)]
    return english, [clause for clause in chinese if clause and (keep_fillers or clause != "嗯")]


def _is_yes(english: str, chinese: list[str], names: ActionNames) -> bool:
    """The action's name may follow a yes, but is not a yes by itself."""
    yes = f"{_YES}|(?:go ahead|proceed|continue) with {names.thing}"
    after = f"{_AFTER_YES}|go on|(?:and )?{_WANT}{names.act}"
    rests = [re.sub(f"{_ZH_WANT}{names.zh_act}(?:了?吧)?$", "", clause) for clause in chinese]
    agreed = all(re.fullmatch(_ZH_YES, rest) for rest in rests)
    is_said = any(rest.strip("嗯") for rest in rests) or "嗯嗯" in "|".join(rests)
    return agreed and _made_of(english, _BEFORE_YES, yes, after, needed=not is_said)


def _is_no(english: str, chinese: list[str], names: ActionNames) -> bool:
    declined = all(re.fullmatch(_zh_no(names), clause) for clause in chinese)
    return declined and _made_of(english, _BEFORE_NO, _no(names), _AFTER_NO, needed=not chinese)


def _no(names: ActionNames) -> str:
    """A bare "cancel" calls the action off, unless the action is itself a cancellation."""
    return _NO if "cancel" in names.verbs else f"{_NO}|cancel(?: that)?"


def _zh_no(names: ActionNames) -> str:
    return _ZH_NO if "cancel" in names.verbs else f"{_ZH_NO}|取消吧?"


def _made_of(text: str, opening: str, core: str, closing: str, *, needed: bool) -> bool:
    """Whether `text` is only such phrases, with at least one of `core` if that is `needed`."""
    rest = f"(?:(?:{core}) (?:(?:{core}|{opening}|{closing}) )*)"
    return re.fullmatch(f"(?:(?:{opening}) )*{rest}{'' if needed else '?'}", text) is not None
