"""The words of a question that need no explanation, and those that always need one.

A plain word is harmless anywhere, a word of talk only outside the terms of a call (see `prose`), and a
routine phrase only as a whole. No other word is harmless, wherever it stands: "Signature required" looks like
a greeting, and "It goes to charity" like an aside. A word that is missing here costs a second question.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..text import FUNCTION_WORDS, fold
from .labels import TOKEN

# A word is plain only if it cannot describe a thing, a place, a time, a condition or a cost.
_VERBS = """
    accept accommodate accomplish acknowledge adjust advise agree align allow answer apologize appear apply
    appreciate approve arrange ask assist authenticate authorize become begin belong bought calculate carry
    choose chose chosen clarify communicate complete comprise compute concern conduct confirm consent
    consist contain continue correspond decide describe designate detail determine discuss doing done effect
    emphasize enact ensure enter execute expect explain feel fetch finalize find finish fit found fulfill
    gather gave generate getting given go goes going got handle happen headed hear help highlight honor
    identify implement include indicate inform initiate intend involve issue know launch learn let list
    locate look made make mark match mean meant meet mention note notice notify obtain opt outline perform
    place plan prefer prepare proceed process propose provide put qualify read realize recall recap receive
    recognize reconfirm record refer reflect reiterate relate remember repeat reply represent require
    resolve respond restate result retrieve review revise said satisfy save say search see seem select serve
    set show sort sound speak specify start submit suit summarize tackle take taken taking talk tell thank
    trigger type understand use using validate verify view went wish work
    """
_OTHERS = """
    able above absolutely acceptable accordingly account accuracy accurate action actual actually
    additionally afterwards ah almost alright although altogether amazing apologies apologise apology
    applicable approach appropriate approval arrangement assistance associated attention attribute
    automatically availability available aware awesome background basically basis behalf below bit breakdown
    brief briefly carefully category certain certainly characteristic cheapest choice circumstances
    clarification clear clearly closely closest combination comfortable compatible completely configuration
    confirmation confusion congratulations consequently context conveniently correct correctly corresponding
    course criteria current currently dear decision definitely delighted description desired directly
    disappointment easiest easy eligibility eligible enough entirely essentially exact exactly excellent
    existing explicit fantastic feature file final fine first following formally fortunately frustrating
    frustration fully generally glad gladly good great happily happy hassle hello helpful hence hey hi
    however id identical identity importance important inconvenience indeed individual information initial
    initially intended item itself kindly largest lastly likewise linked little lovely luckily matter
    meanwhile method mind misunderstanding model moment myself name naturally necessary net nice number
    obviously officially oh ok okay old one operation option order original originally outcome overall
    oversight overview pair particular particulars patience perfect permission piece pleased pleasure policy
    possible precisely preference preferred presently previous previously prior problem procedure product
    promptly proper properly purchase qty quantity question quick quite ready really reason recent reference
    related relevant reminder replacement request requested requirement respective respectively right safely
    same satisfied securely selection similarly simple simply situation slightly smallest smoothly sorry
    spec specific specifically specification specifics status step stock straight successfully sufficient
    suitable summary sure system task terrific thankfully therefore thing thoroughly though thus timeline
    together too totally tracking transaction trouble truly typically ultimately understandable
    understanding understood unfortunate unfortunately unit updated usually valid value variant verification
    version very way welcome well where whose why willing wonderful yes yourself
    """
_GRAMMAR = """
    according after ahead all already also any anything because before being both each entire everything
    forward full further here here's how instead into it'll let's must next now once only onto out over per
    regarding since still such than their them then there there's they they'd they'll they're they've
    through under up upon via we'll we're we've what what's when whether which who whole within yet you'd
    you'll you're you've
    """
GRAMMAR = FUNCTION_WORDS.union(_GRAMMAR.split())
PLAIN = GRAMMAR.union(_VERBS.split(), _OTHERS.split())
# These are harmless in talk, such as "thanks for your time". Beside a value or in a promise they are not.
_TALK = """
    accident again along always annoying avoid based bear believe best better brilliant bring brought
    business call came care case catch check cheers collect come confusing consider contact customer deeply
    dig disappoint down earlier empathize enjoy error excited expectation experience fair far few figure
    flag genuinely glance guide handy heads history idea incorrect instruction keep key kind laid last lay
    lead lot love loyal luck lucky main many miss missed mistake mix mixup more move much muddle normal
    other out part patient pick profile pull reach recheck regret run rundown safe seems sense settle shame
    share shopping short side sincerely smart something spell splendid stand stressful stuff super things
    think thinking thought time told touch transparent try turn typo underway update upsetting urgency usual
    valued wait walk wise worry wrap wrong
    """
TALK = frozenset(_TALK.split())
_MONEY = (
    "money funds back pay paid payment price cost amount total subtotal balance due cover card ending ends"
)
MONEY_WORDS = frozenset(f"{_MONEY} destination payable last digit extra additional remaining".split())
CHARGE_WORDS = frozenset(["charge", "owe", "billed", "deducted"])
REFUND_WORDS = frozenset(["refund", "reimburse", "credited", "savings"])
_ADDRESS = "address shipping ship delivery deliver sent send street city state zip postal town code country"
ADDRESS_WORDS = frozenset(f"{_ADDRESS} move suite line redirect".split())

FAVOUR = re.compile(
    r"\b(?:voucher|coupon|discount|store credit|goodwill|complimentary|waiv|expedit|loyalty|reward)\w*"
    r"|\ban upgrade\b|\bupgraded? you\b|\bfor free\b|\bfree (?:of charge|shipping|delivery|gift|upgrade)"
    r"|\bat no (?:\w+ )?(?:cost|charge)"
    r"|\b(?:express|overnight|priority|next-day) (?:shipping|delivery)|\be-?mail address\b(?! on file)"
)
# The kinds of word that set terms even in an apology: a cost, a benefit, a time, a condition and a share.
TERM = re.compile(
    r"(?:surcharge|penalt|restock|deduct|withh[eo]ld|forfeit|tax|postage|deposit|instal+ment|subscri|enrol"
    r"|bonus|prepaid|warrant|guarantee|insur|promo|compensat|refurbish|courier|pickup|backorder"
    r"|tomorrow|tonight|overnight|immediate|instant|delay|postpon|temporar|recurring|whenever|anytime|expir"
    r"|unless|until|condition|refundable|assuming|contingent|depend|inspect|partial|half|percent|minus"
    r"|except|exclu)\w*|fees?|free"
    r"|(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|hour|week|weekend|month|year)(?:s|ly)?|days|interest"
    r"|january|february|march|april|june|july|august|september|october|november|december"
    r"|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|fifty|hundred|twice|dollars?"
)
# Plain words that together set terms.
TERMS = re.compile(
    r"\byou (?:can|may) (?:also|then|still|always)\b|\b(?:new|another) (?:order|card|account)\b"
    r"|\b(?:extra|additional) (?!difference|amount|cost|charge:|charge of|charge _|_)\w+"
    r"|\ba set of\b|\b(?:back in|out of) stock\b|\b(?:refund|balance) (?:\w+ )?remaining\b"
    r"|\bon (?:us|me|you|the house)\b|\bnext (?:order|purchase|one|time)\b|\bsubject to\b"
    r"|^pending (?!order|status)\w+|\bas long as\b"
    r"|\bprovided (?:that|you|it|the)\b|\b(?:if|once|when|after|upon|pending) (?:[\w']+ ){0,3}approved\b"
    r"|\bif (?!you|i\b|so\b|yes\b|th(?:is|at|ese)|all\b|every|any|available|the (?:above|details|info))"
    r"|\b(?:once|after|when) we(?:'ve| have)? (?:receiv|get|got)\w*|%"
    r"|(?:\bwill|\bwould|'ll) still\b|\brequir\w+ (?:an?|the)\b"
    # What is left open, is for someone else to approve, or is not meant to be done.
    r"|\b(?:may|might|could) (?:be )?(?:adjust|revis|differ)\w*|\bto be (?:determined|confirmed|decided)"
    r"|\b(?:needs?|requires?|our) (?:approval|review|decision)|\bwe(?:'ll| will) (?:decide|review)\b"
    r"|\b(?:must|has to|needs to) be (?:approved|reviewed|verified)|(?:\bis|'s) (?:only|just) an? \w+"
    r"|\b(?:it|this|that) (?:was|has) already (?:been )?(?!delivered)\w+ed\b"
    # A cost that is added, and a card that is kept.
    r"|\b(?:charge|cost)s (?:may |will )?apply|\b(?:shipping|delivery) is (?:extra|additional)"
    r"|\byou (?:pay|cover) (?:for )?(?:the )?(?:shipping|delivery|return)|\bpay(?:ing)? more\b"
    r"|\bsave your (?:card|payment)"
    # Only the call itself may be waited for.
    r"|\b(?:once|after|upon|when)(?= \w)(?! (?:[\w']+ ){0,4}"
    r"(?:confirm|submi|proce|done|complet|action|ready|yes|th(?:is|at)\b"
    r"|cancel|modif|updat|chang|exchang|return))"
    r"|\b(?:an? \w+ing|handling|processing) (?:cost|charge)|\b(?:charge|pay)\w* for \w+ing\b"
    r"|\bapproval (?:is )?(?:needed|required)|\b(?:shipping|delivery)(?:'s| is)? included|\bgiv\w+ up\b"
)

_CHANGED = r"(?:modif|chang|cancel|exchang|return|edit|undo|undon|revers|updat|adjust|alter|amend)\w*"
_FINAL = (
    rf"(?:can ?not|can't|won't|will not|no longer|not|unable)(?: be)?(?: able| possible)?(?: to)?(?: make)?"
    rf"(?: any| further| more| additional)* {_CHANGED}(?: (?:to )?(?:it|th\w+(?: order| items)?|your order))?"
    rf"(?:,? or (?:be )?{_CHANGED}(?: it| th\w+ order)?)?(?: further| again| afterwards?| later| any ?more)*"
)
_AFTERWARDS = re.compile(r"\b(?:once|after\w*|further|again|later|no longer|undone|reversed|any ?more)\b")
_AT_ONCE = re.compile(r"\b((?:i|we)(?:'ll| will| can) (?:(?!refund)\w+ ){1,5})(?:right away|immediately)\b")
# What agents say of any call. Its words would set terms anywhere else.
_ROUTINE = re.compile(
    "|".join(
        [
            # How to answer.
            r"\byes\W{0,3}(?:/|or)\W{0,3}no\b|\bor not\b|\bno (?:problem|worries)\b|\bfeel free\b",
            r"\bor (?:with |reply |say )?\W?no\b\W?(?: to \w+(?: it)?| if you\b.*)?|\b(?:don't|not) hesitate",
            r"\bas soon as (?=you (?:confirm|reply|say))|\b(?:additional|extra) (?=information|details)",
            r"\b(?:one|a) (?:more|last) (?:step|thing)\b|\bmakes? sense\b|\bchecks out\b",
            r"\b(?:any|no|and) (?:other|more|additional) (?:items|changes)\b|\bany changes\b"
            r"|\bsay the word\b|\b(?:no|any)thing else\b",
            r"\b(?:double[ -]|to )check(?:ed|ing)?\b|\bone (?:more|last) (?:time|check)\b|\bone at a time\b"
            r"|\bsingle-item\b|\bmost recent\b",
            r"\b(?:for|by|about) the (?:delay|wait)\b|\bkeep (?:in mind|an eye)",
            r"\btake care of\b(?= (?:it|th\w+|both|everything)\b)|\btaken care of\b",
            r"\b(?:fix|sort|resolve) (?:that|this|it)\b",
            # That it is final.
            rf"\bno (?:further|more|additional) {_CHANGED}(?: or \w+)?(?: (?:\w+ ){{1,3}}after\w*)?",
            r"\birreversible\b|\bonly (?:\w+ ){1,7}(?:once|(?:one|a single) time)\b|\bone-time\b",
            r"\border (?:will be|is|gets) locked\b|\bwhenever you(?:'re| are)\b",
            r"(?<!nothing )\b(?:is|are|'s) (?:final|permanent)\b"
            r"|\bonly (?:\w+ ){0,2}one (?:\w+ ){1,5}(?=per order)",
            r"\b(?:per|for each) order\b|\beach order (?=can|may|allows)|\bmove forward\b|\bnot a problem\b",
            r"\b(?:these things|mistakes) happen\b|\b(?:you|be|originally|was|method|address) used\b(?! _)",
            r"\bused (?=for |to pay)|\bthere(?:'s| is) still time\b",
            r"\bpoint\w* (?:\w+ )?out\b|\b(?:looks|seems) off\b",
            r"\b(?:good|great) news\b|\bhope th(?:is|at) helps",
            r"\boh no\b|\bto be safe\b|\bread (?:\w+ )?back\b|\bnothing(?: is|'s| was| gets) miss\w+",
            r"\b(?:small|slight|minor) (?=(?:price )?difference)|\blined up\b|\bfor your records\b",
            r"\bin th(?:is|at) case\b|\bon your (?:\w+ )?statement\b|\bleav\w+ (?=an? (?:price )?difference)",
            r"^otherwise,(?= (?:please|just|reply|confirm))",
            r"\bof course\b|^if not,|\bno need to worry\b|\block (?:it|this|that) in\b",
            r"\bth(?:is|ese) changes?\b|\bno need to place a new order\b",
            # What follows as a matter of course.
            r"\bhow to (?:return|send|ship)\b(?:.*?back\b)?|\bstatus (?:\w+ ){0,2}(?:change|update)\w*",
            r"\b(?:has(?: already)? been|was|is|your|following) delivered\b",
            r"\b(?:has not|hasn't)(?: yet)?(?: been)? (?:shipped|processed|left (?:our|the) warehouse)\b",
            r"\b(?:charged?|pay|refund(?:ed)?) or (?:receive a )?(?:charge|refund)\w*|\bor refund\b",
            # The customer's reasons.
            r"\b(?:don't|do not) (?:need|want) (?:it|them) any ?more|\bno longer (?:need|want)\b",
            r"\b(?:did|do|does)n't (?:work out|fit)\b",
        ]
    )
)
# What agents add in many wordings: an offer of help, the next subject, and the email that follows.
_AFTERWORD = re.compile(
    r"\b(?:let me know|tell me)(?: \w+)? if (?=you|i\b|any|every|th(?:is|at|ere))[^_\d,]*"
    r"|\bif (?:you (?:have|need) any|(?:any|some)thing (?:looks|is|seems|needs))[^_\d,]*"
    r"|\b(?:we can|i'll|i will|we'll|let's) (?:then )?(?:(?:take a )?look at|move on to|turn to) [a-z ]+"
    r"|\b(?:(?:send|sent)(?: you)? )?(?:an? |the )?(?:[a-z-]+ )?"
    r"(?:e-?mail(?:s|ed)?|inbox|instructions)\b(?! address)"
    r"(?:(?!\b(?:an?|with your) |\b(?:no|not|if|our|within|in|by|free|prepaid)\b|n't)[^_\d,])*"
)
_IN_AN_AFTERWORD = """
    add adjust back change changes delivered directions e edit else email exchange follow goods guidance
    inbox instructions label mail modified modify pack package pending return returning send sending sent
    ship shipping shortly soon up
    """
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ed|es|e|s|(?<!p)ly)$")


@lru_cache(maxsize=8192)
def root(word: str) -> str:
    word = re.sub("ie[sd]$", "y", word.removesuffix("'s"))
    root = _ENDING.sub("", word.replace("colour", "color").replace("gray", "grey"))
    return re.sub(r"(\w)\1$", r"\1", root)


def roots(texts: Iterable[object]) -> set[str]:
    return {root(word) for text in texts for word in TOKEN.findall(fold(str(text))) if not word[0].isdigit()}


_AFTERWORD_ROOTS = roots([*PLAIN, *TALK, _IN_AN_AFTERWORD])


def without_routine(text: str, sentence: str) -> str:
    """That something cannot be changed is routine only if the `sentence` is about after the call."""
    if _AFTERWARDS.search(sentence):
        text = re.sub(rf"\b{_FINAL}(?! now)", " ", text)
    return _ROUTINE.sub(" ", _AFTERWORD.sub(_beyond_an_afterword, _AT_ONCE.sub(r"\1", text)))


def _beyond_an_afterword(found: re.Match[str]) -> str:
    """The words that still need an explanation, such as "invoice" in "an email with our invoice"."""
    return f" {' '.join(word for word in TOKEN.findall(found[0]) if root(word) not in _AFTERWORD_ROOTS)} "
