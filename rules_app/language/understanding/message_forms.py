"""Recognising kinds of customer message, such as greetings and corrections, in English and Chinese."""

import re

from rules_app.engine import FieldSpec, by_language

from ..consent.yes_or_no import judge
from ..text import codes, content_words, fold, words

_DROPS = re.compile(
    r"\b(?:never ?mind|forget (?:it|that|about (?:it|that))|(?:scratch|scrap|skip) that"
    r"|forget (?:about )?the \w+(?: change)?|leave it(?= ?(?:[,.!]|$)))"
    r"|算了吧?|不用了|先不[改退弄办]了|不(?:[改退换]|取消|退[货款]|改地址)了"
)
_GREETINGS = re.compile(
    r"\b(?:(?:hello|hi|hey)(?: there)?|good (?:morning|afternoon|evening))\b|[你您]好|哈喽|嗨"
)
_THANKS = re.compile(r"\b(?:thanks(?: a lot)?|thank you(?: (?:very|so) much)?)\b|谢谢[你您]?")
_QUESTION = re.compile(
    r"\?|^(?:what|where|when|why|how|who|which)\b|^(?:can|could|do|did|is|will) (?:you|i|it|my)\b"
    r"|[.,!] (?:what|where|when|how)(?:'?s| is| are| does| will| much| long)\b"
    r"|[吗呢]\W*$|到哪|在哪|怎么|什么|多少|多久"
)
_REQUEST = re.compile(
    r"\b(?:i(?: want| need| would like|'d like| wanna)|please|instead|actually"
    r"|(?:tell|show) me|let me know)\b|我要|我想|帮我|请|还是|麻烦"
)
_STALLS = re.compile(
    r"(?:(?:sorry|um+|well|oh|no|抱歉)\W+)?(?:"
    r"(?:i ?)?(?:(?:really |still )?(?:don'?t|do not|can'?t|cannot) (?:know|remember|recall|say)"
    r"|(?:am |'?m )?not sure|(?:have )?no idea|dunno|idk|haven'?t decided)\b\D*"
    r"|(?:(?:i )?forgot(?: it)?|wait|hold on|hang on|hm+|later|not yet|please"
    r"|(?:just |give me )?(?:one|a) (?:moment|sec(?:ond)?|min(?:ute)?)|\W)+"
    r"|(?:let me|i(?:'ll| will| need to| have to)) (?:check|think|see|look|ask|find|tell you|get back)\b.*"
    r"|我?(?:还|也|暂时)?(?:不知道|不清楚|不确定|没想好|忘了)\D*|(?:稍等一?下?|等一?下|等等|让?我[想查看问]{2})\W*"
    r")"
)
_WANTS_PERSON = re.compile(
    r"\b(?:talk|speak|chat|connect me|transfer me|put me through) (?:to|with) (?:an? |the |your )?"
    r"(?:real |live )?(?:human|person|agent|someone|somebody|manager|operator)|转人工|人工客服|找人工"
)
_NEGATION = re.compile(
    r"\b(?:not|never|dont|cant|wont|without|except)\b|n't|^no (?!\d+ \w)|不[是要想用对]|别(?!墅)"
)
_FAULT = re.compile(r"\b(?:wrong|incorrect|mistake|not (?:right|correct))\b|不对|错")
_OBJECTION = re.compile(r"^(?:no|nope|not|sorry|actually|wait|oops|(?:yes|ok|okay),? but)\b|^不|^抱歉")
_POLITE = (
    r"(?:(?:no|nope|yes|ok|okay|sure|sorry|oh|oops|actually|wait|wrong|that['’]s wrong"
    r"|不对|不是|错了|不|好的|好|嗯|抱歉)[,，.。!！]\s*(?:but )?|(?:actually|sorry|(?:yes|ok) but) "
    r"|no (?=make|i meant?|it['’]?s|it is|it should|change|send)|不对"
    r"|[a-z' ]{1,20}[,.!] (?=it['’]s |it is |the new |my new )"
    r"|(?:yeah|yep|alright|right|well|um+|uh|hmm+|so|great|thanks|of course)[,，.!]+\s*"
    r"|(?:ok|okay|yes|yeah|yep|sure|oh|um+|uh|so|well|alright) "
    r"(?=so |it|that|the |my |make|send|ship|use|please|\d)"
    r"|(?:好的?|嗯+|哦)\s*(?=那|就|是|改|寄|送|新)|那就?(?=改|寄|送|换)|就(?=改|寄|送|换))*"
)
_CORRECTS = (
    r"(?:please |can you |could you |i want (?:it |to )|i'd like (?:it |to ))?"
    r"(?:make (?:it|that)|i meant?|it should (?:be|go to)"
    r"|(?:change|sen[dt]|ship(?:ped)?|deliver(?:ed)?)(?: it| that)? to)"
    r"\b|(?:请|麻烦|我要|我想)?(?:帮我)?(?:改成|改为|改到|换成|应该是|寄到|送到)"
)
_CORRECTION = re.compile(rf"{_POLITE}(?:{_CORRECTS})", re.IGNORECASE)
_LEAD_IN = re.compile(
    rf"{_POLITE}(?:{_CORRECTS}|it['’]s\b|it is\b|its(?= \d)"
    r"|that(?:['’]s| is| would be|['’]d be)\b"
    r"|(?:please |let['’]s |you can )?(?:use|try|put|go with)\b(?= \d)"
    r"|(?:i|we)(?: now)? live (?:at|in)\b|i(?:['’]m| am)(?: now)? at\b"
    r"|(?:i|we)(?:['’]ve| have)? moved to\b|to(?= \d)"
    r"|here(?: it is| you go|['’]s the \w+)\b,?|because\b(?! of)"
    r"|因为|我(?:现在)?(?:住在?|搬到了?)|[而就]?是)?[\s:：]*",
    re.I,
)
_NAMING = re.compile(r"([^\d:：]{1,40}?)(?: is\b| are\b|[:：是]|改成|改为|改到| to\b)[\s:：]*", re.IGNORECASE)
_TAIL = re.compile(
    r"(?:[,，.。]\s*(?:please|thanks|thank you|谢谢)"
    r"|,? sorry| please| thanks| thank you| instead| now|吧|就行了?|就好)*[\s.。!！?？]*$",
    re.I,
)
_RATHER = re.compile(r"[,，] ?(?:not |不是)\D{0,20}\d.*|(?<=[a-z]) not \d+\W*$| instead of .*", re.IGNORECASE)
_FILLERS = re.compile(
    r"\b(?:no|not|yes|ok|okay|sure|sorry|oh|oops|only|actually|wait|meant?|make|instead|rather|than|think|hi|hello"
    r"|thanks?|here|one|other|wrong|order|number|id|new|use|try|also|too|add|plus)\b"
    r"|订单|单号|号码|编号|号|不对|不是|应该|谢谢|你好|好的|抱歉|搞错|说错|改成|换成|新|不|嗯|哦"
)


def drops_request(message: str) -> bool:
    return _DROPS.search(fold(message)) is not None


def gist(message: str) -> str:
    """The message without "never mind", and without greetings and thanks unless it has nothing else."""
    text = _DROPS.sub(" ", fold(message))
    rest = _THANKS.sub(" ", _GREETINGS.sub(" ", text))
    return rest if any(not codes(word) for word in content_words(rest)) else text


def is_greeting(message: str) -> bool:
    return bool(words(message)) and not words(_GREETINGS.sub(" ", fold(message)))


def is_question(message: str) -> bool:
    return _QUESTION.search(fold(message)) is not None


def is_request(message: str) -> bool:
    return _REQUEST.search(fold(message)) is not None


def is_correction(message: str) -> bool:
    return _CORRECTION.match(message.strip()) is not None


def only_asks(message: str) -> bool:
    return is_question(message) and not is_correction(message)


def negates(message: str) -> bool:
    return _NEGATION.search(fold(message)) is not None


def finds_fault(message: str) -> bool:
    return _FAULT.search(fold(message)) is not None


def objects(message: str) -> bool:
    """Whether the customer objects to what was proposed."""
    return bool(_OBJECTION.search(fold(message))) or is_correction(message) or finds_fault(message)


def after_lead_in(message: str) -> str:
    """The message without an opening such as "no," or "make it"."""
    return _LEAD_IN.sub("", message.strip(), count=1)


def stalls(message: str) -> bool:
    return _STALLS.fullmatch(fold(message)) is not None


def says_nothing(message: str) -> bool:
    """Whether the message cannot be a value: a bare yes or no, "I don't know", or a request for a person."""
    return (
        not words(message)
        or judge(message) != "other"
        or stalls(message)
        or bool(_WANTS_PERSON.search(fold(message)))
    )


def is_bare(message: str, about: str) -> bool:
    """Whether the message has only ids, courtesies and the words of `about`."""
    own = set(content_words(_FILLERS.sub(" ", fold(about))))
    return all(word in own or codes(word) for word in content_words(_FILLERS.sub(" ", fold(message))))


def describe(name: str, spec: FieldSpec) -> str:
    return f"{name} {spec.description} {' '.join(by_language(spec.ask).values())}"


def free_text(message: str, about: str) -> str:
    """The answer as it was typed, without "it's", "the new address is" or "thanks"."""
    text = _RATHER.sub("", after_lead_in(message))
    naming = _NAMING.match(text)
    if naming and content_words(naming[1]) and is_bare(naming[1], f"{about} change 把地址"):
        text = text[naming.end() :]
    return _TAIL.sub("", " ".join(text.split()), count=1).strip('"“” ')
