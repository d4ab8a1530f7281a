"""What one sentence of an assistant asks: to go ahead with a call, to withdraw it, or something else.

The grammar is closed, like that of a yes: everything before the action's verb must be made of the words
listed here. So "Shall I email you the refund policy?" does not ask about a refund. Every function takes
folded text.
"""

import re
from collections.abc import Set

from ..text import FUNCTION_WORDS, codes, fold, is_chinese, words
from .offers import Offer

_SAY_YES = r"\b(?:reply|say|type|answer|respond|send)(?:ing)? (?:with )?(?:an? )?[\"']?yes\b|回复"
_QUESTION = re.compile(
    rf"\?|吗\W*$|{_SAY_YES}|^\W*confirm\b"
    r"|\b(?:please|kindly|you|just) (?:(?:review|check) [\w ]+ and )?confirm\b"
    r"|\bneed your \w* ?confirmation|\b(?:let me know|tell me) (?:if|whether)\b|请您?确认|是否"
)
_OFFER = re.compile(
    rf"{_SAY_YES}|\b(?:(?:shall|should|can|may) (?:i|we)|(?:would|do) you|you(?:'d| would) like|want me)\b"
    r"|需要|要不要|是否"
)
_QUESTION_START = re.compile(
    r"\b(?:(?:shall|should|can|may|do) (?:i|we)|(?:would|do|are|can|could|will) you|is (?:it|that|this)"
    rf"|(?:please|kindly) (?=confirm|reply|let)|let me know)\b|{_SAY_YES}|请您?确认|是否"
)
_OPEN_QUESTION = re.compile(
    r"(?:^\W*|, )(?:and |so )?(?:what|which|where|when|why|how|who)\b(?! about)|什么|哪|多少|怎么"
)
_PLEASANTRY = re.compile(r"^(?:and |please |just )*let me know if\b.*\b(?:anything|questions?|help)\b")
_GO_AHEAD_WORD = re.compile(
    r"\b(?:proceed|go[ -]ahead|go on|continue|confirm(?:ation)?|ok|okay|alright|correct|right|sure|agree"
    r"|approve|accept|yes|good|fine|do (?:it|that|so|this|both)|process|work for you|what you want)\b"
    r"|\b(?:move forward|go through with|take care of|set \w+ up)\b"
    r"|\b(?:shall i|me to|like that)\?"
    r"|确认|确定|继续|可以|同意|好吗|对吗|办理"
)
_PHRASES = re.compile(
    r"\b(?:have |get )?your (?:explicit |final )?(?:confirmation|permission|approval|consent|ok|go-ahead)\b"
    r"|\b(?:happy (?:for|to)|to (?:get|receive|have)|you have (?=listed)|what you want"
    r"|put (?:it|that) through|set (?:it|that) up|move forward|go through with|take care of)\b"
    r"|\b(?:let me know|tell me|double[ -]check|to (?:check|be clear|clarify))\b|\byes ?(?:/|or) ?no\b"
)
_BEFORE_VERB = FUNCTION_WORDS.difference(words("did had has have was were been about get")).union(
    words(
        """you'd you're we'll wish go ahead proceed continue confirm confirming ok okay alright correct right
        sure agree approve accept ready still now then also both all yes no reply replying say saying
        type typing answer respond responding kindly whether process processing issue issuing start
        make making submit place placing complete finalize initiate request send sending full order
        orders really indeed before once certain well great review above following everything"""
    )
)
# A question without the action's verb refers to what was just described, and may also use these words.
_REFERRING_BACK = frozenset(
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
OBJECT_END = re.compile(
    r"[,.?!:—(]|\b(?:for|of|on|in|to|from|with|at|as|and|by|because|since|so|that|which|about|under|even"
    r"|if|once|but|not|rather|instead|now|today|too|right away|back)\b"
)
_OBJECTS = {
    *words("amount total sum money payment one two three entire whole upcoming current existing pending")
}
# Nouns for the thing that an id identifies.
ID_NOUNS = {*words("order orders purchase booking reservation trip flight ticket")}
_PART_OF = re.compile(r"(?:on|of|from|in)\b")
_CALLED = re.compile(r"(?: (?!(?:on|of|in|for)\b)[a-z]+){1,6}(?:, | \()#?([\w-]+)")
_NOT_AN_OFFER_TO_ACT = re.compile(
    r"^(?:(?:is|are) (?!it\b|that\b|this\b|you\b)"
    r"|(?:can|could|will) you (?!(?:please |just )?(?:confirm|let|tell|accept)))"
)
_CONDITION = re.compile(r"(?<!even )\b(?:if|once|when|after|unless|until)\b(?! (?:you|that|this|it's|so)\b)")
PROPOSAL = re.compile(
    r"\b(?:(?:i|we)(?:'ll| will| can| could| would|'d| need to| must|(?:'m| am|'re| are) (?:going|about) to"
    r"|(?= (?:recommend|suggest)))|let me|let's)(?!'t| not) "
)
_WISH = re.compile(r"\byou(?: want| wish|(?: would|'d) like)(?: me)? to ")
_PROPOSING = {"offer", "give", "recommend", "suggest"}
# Steps that an assistant announces before any action. They are not a different proposal.
_ROUTINE_STEP = re.compile(
    r"(?:(?:\w+ly|also|now|then|just|be|happy|glad|able|to|like) )*"
    r"(?:help|assist|see|confirm|know|need|proceed|go ahead|process|do|take care|handle|get (?:it|th)|submit"
    r"|complete|finali[sz]e|summari[sz]e|recap|use|charge|apply|make|understand|start|initiate|arrange"
    r"|issue (?!an?\b)|(?:send|put) (?:it|that)\b|(?:send|e-?mail) you an? (?:receipt|confirmation))"
)
_WITHDRAW = re.compile(r"\bwithdraw|\bcall (?:\w+ ){0,3}off\b|\b(?:cancel|drop) (?:\w+ ){1,2}request|撤回")


def is_yes_no_question(sentence: str) -> bool:
    """Whether "yes" could answer the sentence."""
    is_open = _OPEN_QUESTION.search(sentence) and not _QUESTION_START.match(sentence)
    return bool(_QUESTION.search(sentence)) and not is_open and not _PLEASANTRY.search(sentence)


def proposes(clause: str, offer: Offer) -> bool | None:
    """Whether the action that the clause proposes is this call. None if it proposes nothing."""
    found = [clause[lead.end() :] for lead in PROPOSAL.finditer(clause)]
    found += [clause[lead.end() :] for lead in _WISH.finditer(clause) if offer.verb.match(clause, lead.end())]
    for text in found:
        verb = offer.verb.search(text)
        if verb and _may_precede_verb(
            _ROUTINE_STEP.sub("", text[: verb.start()]), _allowed(offer) | _PROPOSING
        ):
            # Where there are several values, they say what is acted on.
            return len(offer.ids) > 1 or object_matches(text[verb.end() :], offer)
    return None if all(map(_ROUTINE_STEP.match, found)) else False


def is_only_named(piece: str, offer: Offer) -> bool:
    """Whether the piece has no verb of its own: true of "… and ZFA04Y", but not "… and rebook ZFA04Y"."""
    before = re.split("|".join(map(re.escape, offer.ids)) or "$", piece)[0]
    return _is_made_of(before, _allowed(offer) | _OBJECTS | ID_NOUNS)


def is_about_a_topic(text: str, offer: Offer) -> bool:
    """Whether the action is only talked about, as in "the refund policy"."""
    return any(_TOPIC.match(text, verb.end()) for verb in offer.verb.finditer(text))


def offers_something(sentence: str) -> bool:
    return _OFFER.search(sentence) is not None


def asks_to_withdraw(sentence: str) -> bool:
    lead, verb = _QUESTION_START.search(sentence), _WITHDRAW.search(sentence)
    if lead is None or verb is None or _CHOICE.search(_PLAIN_NO.sub(" ", sentence)):
        return False
    return _is_made_of(sentence[lead.start() : verb.start()], _BEFORE_VERB)


def asks_to_go_ahead(sentence: str, offer: Offer) -> bool:
    text = _PLAIN_NO.sub(" ", sentence)
    if lead := _QUESTION_START.search(text):
        text = _TAIL.sub("", text[lead.start() :])
    allowed = _allowed(offer)
    if _CHOICE.search(text) and not _CHOICE.search(_own_words(offer)):
        return False
    if verb := offer.verb.search(text):
        before, rest = text[: verb.start()], text[verb.end() :]
        is_later = _CONDITION.search(rest) and not _CONDITION.search(fold(offer.question))
        if is_later or (_NOT_AN_OFFER_TO_ACT.match(before) and not _GO_AHEAD_WORD.search(rest)):
            return False
        return _may_precede_verb(before, allowed) and object_matches(rest, offer)
    # In "Your order will go back to the depot, is that right?" only the last clause asks.
    text = text if lead else re.split(r", | [-—–] |—", text)[-1]
    has_cue = bool(_GO_AHEAD_WORD.search(text)) and not _NOT_ABOUT_IT.search(text)
    return has_cue and _is_made_of(_WITH_THIS.sub("", text), allowed | _REFERRING_BACK)


def _may_precede_verb(text: str, allowed: Set[str]) -> bool:
    """Whether the text has only allowed words. One adjective may be added, as in "a travel certificate"."""
    return _is_made_of(re.sub(r"\ban? (?:[$€£¥][\d.,]+ )?[a-z]+ $", "", text), allowed)


def _own_words(offer: Offer) -> str:
    return " ".join([*offer.titles, *(f"{name} {value}" for name, value in offer.values)])


def _allowed(offer: Offer) -> set[str]:
    return {*_BEFORE_VERB, *words(_own_words(offer)), *filter(is_chinese, words(offer.question))}


def object_matches(rest: str, offer: Offer) -> bool:
    """Whether the verb's object is the call's. "Cancel the insurance on ZFA04Y" cancels no reservation."""
    if _TOPIC.match(rest):
        return False
    rest = re.sub(r"(?<=\d)[.,](?=\d)", "", rest)
    own = {*words(f"{_own_words(offer)} {offer.question}")}
    # Any noun will do if this call's id follows it: "your Seattle trip, ZFA04Y".
    called = _CALLED.match(rest)
    if called and called[1] in offer.ids:
        return True
    phrase = OBJECT_END.split(rest)[0]
    found = [word.removesuffix("'s") for word in words(phrase)]
    if not found or is_chinese(found[-1]) or any(map(str.isdecimal, found)):
        return True
    objects = (
        (_BEFORE_VERB - ID_NOUNS) | _REFERRING_BACK | _OBJECTS | own | (ID_NOUNS if offer.values else set())
    )
    if coded := [at for at, word in enumerate(found) if codes(word)]:
        # "Flight HAT136 on ZFA04Y" is only a part of the reservation, and so is "the ZFA04Y upgrade".
        if found[coded[-1]] not in own and _PART_OF.match(rest, len(phrase)):
            return len(offer.values) > 1
        nouns = found[coded[-1] + 1 :] if len(offer.values) == 1 else []
    else:
        is_this_call = len(offer.values) > 1 or found[-1].removesuffix("s") in own - _BEFORE_VERB
        nouns = found[-1:] if is_this_call else found
    return all(
        {word, word.removesuffix("s"), f"{word}s"} & objects or offer.verb.match(word) for word in nouns
    )


def _is_made_of(text: str, allowed: Set[str]) -> bool:
    characters = {*_CHINESE, *"".join(filter(is_chinese, allowed))}
    return all(
        characters.issuperset(word) if is_chinese(word) else word in allowed or codes(word)
        for word in words(_PHRASES.sub(" ", text))
    )
