"""The words that a question may use without making a claim that the call would have to explain.

A word belongs here only if it cannot describe a thing, a place, a time, a condition or a cost. One that can,
such as "free" or "later", is allowed only inside a stock phrase. A missing word costs a second question.
"""

import re

from ..text import FUNCTION_WORDS

_CONVERSATION = """
    hi hello thank thanks sorry apologies understand understood got great good perfect nice pick sure
    absolutely certainly course happy glad help assist choice thing congratulations patience waiting wait
    welcome wonderful excellent appreciate clarify clarification explain alright okay ok yes kindly know let
    look sound work reply respond answer say type typing confirm confirmation confirmed correct right
    accurate agree approve approval authorize authorization explicit permission ready wish proceed continue
    ahead forward review summary summarize recap detail information note important reminder remember
    question following above below here here's what what's which who how whether that's there's you'd you'll
    you're you've we'll we're we've let's they they'll them their it'll happen next step action plan request
    ask mention provide list specify specified select choose chose chosen preference found find see show
    tackle regarding appear notice specifically revised adjust calculate allowed must or yet hear locate
    record noted verify verified pulled mind aware advise
    unfortunately fortunately apologize apology confusion oversight inconvenience trouble hassle frustration
    gladly pleased delighted definitely indeed totally completely really quick quickly briefly simply overview
    breakdown propose proposed involved related necessary acceptable decide decided decision ensure seems
    understanding sharing share shared letting told said wanted asked indicated gave given reference clear
    accept acknowledge consent recall earlier retrieved identified double mean means result resulting
    """
_DESCRIPTION = """
    item product id number name option variant version model one piece order purchase purchased ordered
    bought current currently original originally existing old previous replacement updated recent status
    reason eligible available availability stock match matching contain include including included belong
    process submit start begin initiate make made making complete finalize place arrange handle take put use
    using used apply applied issue go goes going went receive getting become done able possible quantity qty
    feature configuration specification type method account file associated saved line closest cheapest
    largest smallest easiest tracking now then since because also all everything entire whole full each any
    same such into onto via through up out within under being already only instead these there when than
    actually therefore accordingly exactly final finally first compatible pair unit overall net respectively
    applicable qualify qualifies linked stored registered spec specs
    """
_MONEY = """
    money back pay paid payment price priced cost amount total subtotal balance due cover card ending ends
    destination last digit extra additional remaining
    """
_ADDRESS = (
    "address shipping ship shipped delivery deliver delivered sent send street city state zip postal town"
)
_ADDRESS += " code country move suite"

PLAIN = FUNCTION_WORDS.union(_CONVERSATION.split(), _DESCRIPTION.split())
MONEY_WORDS = frozenset(_MONEY.split())
CHARGE_WORDS = frozenset(["charge", "owe", "billed"])
REFUND_WORDS = frozenset(["refund", "reimburse", "credited"])
ADDRESS_WORDS = frozenset(_ADDRESS.split())

_CHANGED = r"(?:modif|chang|cancel|exchang|return|edit|undo|undon|revers|updat)\w*"
# Phrases whose words would be claims anywhere else.
STOCK_PHRASE = re.compile(
    "|".join(
        [
            # How to answer.
            r"\byes\W{0,3}(?:/|or)\W{0,3}no\b",
            r"\bor (?:with |reply |say )?\W?no\b\W?(?: to \w+(?: it)?| if you\b.*)?",
            r"\bor not\b|\bno (?:problem|worries)\b|\b(?:double[ -]|to )check\b|\bone (?:more|last) time\b",
            r"\b(?:or )?let me know\b|\b(?:any )?(?:last|further|other) questions\b|\bmake sure\b",
            r"\bone at a time\b|\bthen we can move on to [a-z ]+\W*$",
            r"\bif (?=so\b|yes\b|you(?:'d| would)? (?:confirm|agree|approve|like|want|wish|need|have any))",
            r"\bif (?=(?:all |the )*(?:this|that|these|everything|details|above)\b[\w ]{0,20}"
            r"\b(?:correct|right|good|accurate|all)\b)|\bif (?:available|any)\b",
            r"\b(?:add|change)(?: or \w+)? anything(?: else)?\b|\banything(?: else)?\b",
            r"\b(?:any|no|and) (?:other|more|additional) (?:items|changes)\b|\bany changes\b",
            r"\bstatus (?:\w+ ){1,2}(?:change|update)\w*|\bsingle-item\b",
            r"\bsee other (?:available )?options\b",
            # That it is final.
            rf"\b(?:can ?not|can't|won't|will not|no longer)(?: be)?(?: able to)?(?: make)?"
            rf"(?: any| further)* {_CHANGED}(?: or {_CHANGED}| (?:this|the) order| further| again"
            r"| afterwards?| later)+(?! now)",
            rf"\b(?:can ?not|can't) be (?:undone|reversed)|\bno (?:further|more) {_CHANGED}(?: or \w+)?",
            r"\birreversible\b|\bonly (?:\w+ ){1,4}once\b(?: (?:per|for each|for an) order)?",
            r"\b(?:is|are) (?:final|permanent)\b|\bone-time (?:action|change|modification)\b",
            r"\bheads[ -]up\b",
            r"\bonly (?:\w+ )?one (?:return|exchange|modification|change)(?: or \w+)?"
            r"(?: is allowed)? per order\b",
            r"\bcomes? (?:to|out of|from)\b(?! you\b)|\b(?:fix|sort|resolve) (?:that|this|it)\b",
            r"\bbased on (?:what you|your request|the (?:details|information))|\bmistakes happen\b",
            r"\b(?:as )?per (?:your|our) (?:request|policy)\b|\bget (?:\w+ )?started\b",
            r"\btake care of (?:it|that|this|both|these|everything)\b|\border (?:will be|is) locked\b",
            r"(?<=mail )shortly\b",
            r"\b(?:we can|i'll|i will|we'll|let's) (?:then )?(?:look at|move on to|turn to) (?:your|the) "
            r"(?:other|next|pending|delivered|second) (?:order|request)s?\b",
            # What follows as a matter of course.
            r"\b(?:an? |confirmation )+e-?mail\b|\b(?:by|via) e-?mail\b|\be-?mail you\b",
            r"\b(?:return )?instructions(?: (?:for|on) returning)?\b",
            r"\bhow to (?:return|send|ship)\b(?:.*?back\b)?",
            r"\b(?:i|we)(?:'ll| will| can) (?:(?!refund)\w+ ){1,5}(?:right away|immediately|promptly)\b",
            r"\b(?:has(?: already)? been|was|is|your|following) delivered\b",
            r"\b(?:has not|hasn't)(?: yet)?(?: been)? (?:shipped|processed)(?: yet)?",
            # Words of time and extent, where they do not qualify the call.
            r"\b(?:once|after|before) (?=(?:you )?confirm|this\b|that\b|proceed|submit|process)",
            r"\b(?:once|after|before) (?=(?:i|we) (?!receiv|get)|\w+ed,)|\bpart of (?=(?:your )?order)",
            r"\b(?:once|after) (?=the \w+ is (?:processed|submitted|made|confirmed|complete))",
            r"\bstill (?=(?:in )?\W?pending|like|want|wish|set\b)",
            r"\bmost recent\b|\bset (?:up|to)\b|\ball set\b",
            r"\byou(?:'d| would)? prefer\b|\bas well\b|\bkeep in mind\b|\b(?:good|great) news\b",
            r"\b(?:charged?|pay|refund(?:ed)?) or (?:receive a )?(?:charge|refund)\w*|\bor refund\b",
            # Reasons and sympathy.
            r"\b(?:don't|do not) (?:need|want) (?:it|them) any ?more|\bno longer (?:need|want)\b",
            r"\b(?:did|do|does)n't (?:work out|fit)\b",
            r"\b(?:won't|will not|does not|doesn't) (?:affect|change the address (?:on|of))"
            r" (?:any |your )*(?:existing|other) orders",
        ]
    )
)
