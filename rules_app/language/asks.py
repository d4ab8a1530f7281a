"""What one sentence of an assistant asks: to go ahead with a call, to withdraw it, or something else.

As with a yes, the grammar is closed. All that leads up to the action's verb must be made of the words
below, so "Shall I email you the refund policy?" does not ask for a refund.
"""

import re
from collections.abc import Set

from .offers import Offer
from .text import FUNCTION_WORDS, codes, is_chinese, words

_SAY_YES = r"\b(?:reply|say|type|answer|respond|send)(?:ing)? (?:with )?(?:an? )?\"?yes\b|回复"
_ASK = re.compile(
    rf"\?|吗\W*$|{_SAY_YES}|^\W*confirm\b|\b(?:please|kindly|you|just) confirm\b"
    r"|\bneed your \w* ?confirmation|\b(?:let me know|tell me) (?:if|whether)\b|请您?确认|是否"
)
_OFFER = re.compile(
    rf"{_SAY_YES}|\b(?:(?:shall|should|can|may) (?:i|we)|(?:would|do) you|you(?:'d| would) like|want me)\b"
    r"|需要|要不要|是否"
)
_LEAD = re.compile(
    r"\b(?:(?:shall|should|can|may|do) (?:i|we)|(?:would|do|are|can|could|will) you|is (?:it|that|this)"
    rf"|(?:please|kindly) (?=confirm|reply|let)|let me know)\b|{_SAY_YES}|请您?确认|是否"
)
_OPEN = re.compile(
    r"(?:^\W*|, )(?:and |so )?(?:what|which|where|when|why|how|who)\b(?! about)|什么|哪|多少|怎么"
)
_PLEASANTRY = re.compile(r"^(?:and |please |just )*let me know if\b.*\b(?:anything|questions?|help)\b")
_CUE = re.compile(
    r"\b(?:proceed|go[ -]ahead|go on|continue|confirm(?:ation)?|ok|okay|alright|correct|right|sure|agree"
    r"|approve|yes|good|fine|do (?:it|that|so|this|both)|process|work for you|what you want)\b"
    r"|\b(?:shall i|me to|like that)\?|确认|确定|继续|可以|同意|好吗|对吗|办理"
)
_PHRASES = re.compile(
    r"\b(?:have )?your (?:explicit |final )?(?:confirmation|permission|approval|consent|ok|go-ahead)\b"
    r"|\b(?:happy (?:for|to)|to (?:get|receive|have)|you have (?=listed)|what you want"
    r"|put (?:it|that) through)\b"
    r"|\b(?:let me know|tell me|double[ -]check|to (?:check|be clear|clarify))\b|\byes ?(?:/|or) ?no\b"
)
_LEADING = FUNCTION_WORDS.difference(words("did had has have was were been about get")).union(
    words(
        """you'd you're we'll wish go ahead proceed continue confirm confirming ok okay alright correct right
        sure agree approve ready still now then also both all yes no reply replying say saying type typing
        answer respond responding kindly whether process processing issue issuing start make making submit
        place placing complete finalize initiate request send sending full order orders really
        indeed before once certain well great review above following everything"""
    )
)
# An ask without the verb points back at what was described, and may use these words too.
_POINTING = frozenset(
    words(
        """details detail them good fine sound sounds look looks work works change changes action actions
        update updates plan summary information accurate acceptable listed items described"""
    )
)
_CHINESE = (
    "请问您你是否确认定需想要不我们帮为给把将对就那么这个笔张现在继续可以好吗呢的"
    "同意办理申发起进行订单元都两些回复和及上信息正无误"
)
_TAIL = re.compile(r"\b(?:so (?:that )?(?:i|we)|and (?:i|we)(?:'ll| will| can)|before (?:i|we))\b.*")
_PLAIN_NO = re.compile(r"\bor (?:not\b|(?:(?:with |reply |say )?\"?no|let me know)\b.*)")
_CHOICE = re.compile(r"\bor\b|还是|或")
_TOPIC = re.compile(
    r" you (?:by|on|about|when)\b|(?:'s)? ?(?:(?:polic|rule|term|status|receipt|confirmation|fee|option"
    r"|form\b|label|summary|info|instruction|histor|e-?mail|condition|timeline|details (?:of|for|by|sent))"
    r"|的?(?:政策|规则|说明|进度|凭证|记录))"
)
_NOT_ABOUT_IT = re.compile(
    r"\b(?:are you (?:all right|alright|ok|okay|good|fine|well)|your (?:details|information|order))\W*$"
)
_WITH_THIS = re.compile(r"(?<=proceed )with th(?:is|ese) [a-z]+\W*$")
_OBJECT_END = re.compile(
    r"[,?:—]|\b(?:for|of|on|in|to|from|with|at|as|and|by|because|since|so|that|which"
    r"|now|today|too|right away|back)\b"
)
_OBJECTS = {"amount", "total", "sum", "money", "payment", "purchase", "booking", "reservation", "trip", "one"}
_WITHDRAW = re.compile(r"\bwithdraw|\bcall (?:\w+ ){0,3}off\b|\b(?:cancel|drop) (?:\w+ ){1,2}request|撤回")


def is_ask(sentence: str) -> bool:
    """Whether a yes could be the answer to it. Like all here, it takes folded text."""
    is_open = _OPEN.search(sentence) and not _LEAD.match(sentence)
    return bool(_ASK.search(sentence)) and not is_open and not _PLEASANTRY.search(sentence)


def offers_something(sentence: str) -> bool:
    return _OFFER.search(sentence) is not None


def asks_to_withdraw(sentence: str) -> bool:
    lead, verb = _LEAD.search(sentence), _WITHDRAW.search(sentence)
    if lead is None or verb is None or _CHOICE.search(_PLAIN_NO.sub(" ", sentence)):
        return False
    return _is_made_of(sentence[lead.start() : verb.start()], _LEADING)


def asks_to_go_ahead(sentence: str, offer: Offer) -> bool:
    own = " ".join([*offer.titles, *(f"{name} {value}" for name, value in offer.values)])
    chinese = filter(is_chinese, words(offer.question))
    text = _PLAIN_NO.sub(" ", sentence)
    if lead := _LEAD.search(text):
        text = _TAIL.sub("", text[lead.start() :])
    if _CHOICE.search(text) and not _CHOICE.search(own):
        return False
    allowed = {*_LEADING, *words(own), *chinese}
    if verb := offer.verb.search(text):
        objects = allowed | _POINTING | _OBJECTS | {*words(offer.question)}
        return _is_made_of(text[: verb.start()], allowed) and _is_done_to(text[verb.end() :], objects, offer)
    # In "Your order will go back to the depot, is that right?" only the last clause asks.
    text = text if lead else re.split(r", | [-—–] |—", text)[-1]
    has_cue = bool(_CUE.search(text)) and not _NOT_ABOUT_IT.search(text)
    return has_cue and _is_made_of(_WITH_THIS.sub("", text), allowed | _POINTING)


def _is_done_to(rest: str, objects: set[str], offer: Offer) -> bool:
    """Whether the verb's object is the call's: "cancel the insurance on ZFA04Y" cancels no reservation."""
    if _TOPIC.match(rest):
        return False
    phrase = words(_OBJECT_END.split(rest)[0])
    if any(codes(word) for word in phrase) or not phrase or is_chinese(phrase[-1]):
        return True
    return bool(
        {phrase[-1], phrase[-1].removesuffix("s"), f"{phrase[-1]}s"} & objects or offer.verb.match(phrase[-1])
    )


def _is_made_of(text: str, allowed: Set[str]) -> bool:
    characters = {*_CHINESE, *"".join(filter(is_chinese, allowed))}
    return all(
        characters.issuperset(word) if is_chinese(word) else word in allowed or codes(word)
        for word in words(_PHRASES.sub(" ", text))
    )
