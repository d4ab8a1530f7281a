"""Cutting a summary into statements, and telling which of them are about one call.

A summary may describe several calls, of which only one has been made so far. So the others are recognised by
what they act on, and by their verbs. A statement that names neither takes them from its heading.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..text import codes, fold
from .labels import Lexicon
from .offers import Offer, kinds_in
from .questions import CLAUSE_END, DENIAL, SENTENCE_END, without_own_denials
from .tables import with_columns_named

_BULLET = re.compile(r"(?:(\d\d?[.)])|[-–—•·+*✓✅]) +")
_MARKUP = re.compile(r"[*`]|^#+ |^> ")
_QUOTED_ANSWER = re.compile(r"'((?:yes|no)[.,]?)'")
# Words that mention an action without proposing it.
_ASIDE = re.compile(
    r"\b(?:how|where) to (?:return|send)\b[^.]*|\b(?:instructions|label) (?:for|on|to) return\w*[^.]*"
    r"|\breturn(?= (?:instruction|label|ship|flight|polic|window|trip))"
    r"|\b(?:this|that|these|those|the|both|all|any|other|following|your) (?:change|update"
    r"|modification)s?\b"
    r"(?! (?:of|to|for)\b)|\b(?:changes(?! (?:to|for) order)|updates|updated (?=request))"
    r"|\bchange (?:anything|your mind)|\bupdate you\b|(?<=be )returned (?=to your)"
    r"|\bno\W{0,2} to (?:cancel|change|keep)\b.*"
    r"|\bstatus will (?:be )?(?:change|update)\w*"
)
_LIMIT = re.compile(r"\bno (?:further|more|other)\b|\bonly (?:\w+ ){1,4}once\b|\bunavailable\b")
_CUT = re.compile(
    r", and |; |, (?=with )|(?<=\d),? and |(?<=\d\)),? and |(?<=\d), (?=#|order )| and (?=\w+ (?:the|your"
    r"|order)\b)"
)
_WHY_NOT = re.compile(r"^((?:since|because|as|although|though) (?:i|we) (?:can't|cannot)\b[^,]*),")
_SOURCE = re.compile(r"\b(?:to (?:your|the|match)|same as|used (?:for|on|in))\b[^:]*")
_ONLY_NAMES = re.compile(r"(?:the|your|and|[_, ])+")
_TOTAL = re.compile(r"^\W*(?:grand |combined |overall )?total\b", re.IGNORECASE | re.MULTILINE)
_ARROWS = str.maketrans(dict.fromkeys("➜➔➡⇒⟶", "→"))
_CROSSED_OUT = re.compile("[❌✗✘✖🚫⛔]|~~")
# The two sides of a replacement, as headings. "Returning:" is then no return.
_RECEIVED = re.compile(
    r"\b(?:receiv\w+|getting|get instead|new items?|replacements?|replace with|add)\W{0,3}:", re.IGNORECASE
)
SIDE = re.compile(
    r"^\W*(?:you're |you'll |items? (?:to |being )?)?(?:return\w*|send(?:ing)? back|get instead"
    r"|receiv\w+|getting|remove|add|(?:new|current|original) items?):"
)
_SIDE_EFFECTS = frozenset(["refund", "buy"])

Topic = Literal["this", "other", ""]


@dataclass(frozen=True)
class Statement:
    """A sentence, or a part of one that is about a single call.

    `topic` says whether it is about what this call acts on. `act` says whether its verb is this call's.
    `denied` is the part of it that says what will not be done, which `text` leaves out. `heading` is the
    sentence that it is listed under. `is_row` means that it is a detail in a list, and not running text.
    """

    text: str
    sentence: str
    topic: Topic = ""
    act: Topic = ""
    denied: str = ""
    heading: str = ""
    is_row: bool = False


class Outline:
    def __init__(self, said: str, offer: Offer, lexicon: Lexicon) -> None:
        self._offer, self._lexicon = offer, lexicon
        self._own_kinds = kinds_in(fold(" ".join(offer.titles)).replace("_", " "))
        is_swap = sum(one.is_list for one in offer.labels.values()) > 1
        self._has_sides = is_swap and _RECEIVED.search(said) is not None
        self.statements = list(self._read(said))

    def _read(self, said: str) -> Iterator[Statement]:
        """`above` has the lines that a line may be listed under, each with its depth."""
        above: list[tuple[float, Statement]] = []
        is_after_gap = is_introduced = False
        for raw in with_columns_named(said.translate(_ARROWS).splitlines()):
            bullet = _BULLET.match(raw.strip()) or _BULLET.match(_MARKUP.sub("", raw.strip()))
            line = _QUOTED_ANSWER.sub(r'"\1"', fold(_MARKUP.sub("", raw.strip())))
            line = _BULLET.sub("", line, 1) if _BULLET.match(line) else line
            if _CROSSED_OUT.search(raw) and not self._act(line):
                line = f"keep {line}"
            if not any(map(str.isalnum, line)):
                is_after_gap = True
                continue
            is_heading = line[-1] not in ".?!。\"')" or (line[-1] == ")" and "?" not in line)
            if bullet:
                depth = len(raw) - len(raw.lstrip()) + (1 if bullet[1] else 1.5)
            elif is_after_gap and _TOTAL.match(line) and len(_TOTAL.findall(said)) == 1:
                depth = -1  # The only total is that of all the calls.
            elif above and (is_introduced or not (is_after_gap or line.endswith(":"))):
                depth = above[-1][0] + 0.1 if is_introduced else max(above[-1][0], 0.1)
            else:
                depth = -1 if self._topic(line, "") or not is_heading else 0
            above = [one for one in above if one[0] < depth]
            parent = last = above[-1][1] if above else Statement("", "")
            for sentence in filter(None, map(str.strip, SENTENCE_END.split(line))):
                # Within a line the topic carries on, and the verb does not.
                inherited = replace(parent, topic=last.topic if bullet else parent.topic)
                statements = list(self._statements(sentence, inherited))
                is_row = bool(bullet or is_heading) and line[-1] != ":" and sentence == line
                is_row &= bool(bullet or above or ":" in line) and not raw.startswith("#")
                yield from (replace(one, is_row=is_row) for one in statements)
                topics = {one.topic for one in statements}
                last = replace(statements[-1], topic="this" if "this" in topics else statements[-1].topic)
            if is_heading or bullet:
                above.append((depth, last))
            is_after_gap, is_introduced = False, line.endswith(":")

    def _statements(self, sentence: str, parent: Statement) -> Iterator[Statement]:
        heading = parent.sentence
        if parent.denied.endswith(":"):
            yield Statement("", sentence, self._topic(sentence, parent.topic), "", sentence, heading)
            return
        clauses = CLAUSE_END.split(_WHY_NOT.sub(r"\1;", sentence))
        for clause in [*filter(None, map(str.strip, clauses))] or [sentence]:
            text, denied = self._without_denial(clause)
            act = parent.act
            pieces = _CUT.split(text)
            topics = {self._topic(piece, "") for piece in pieces}
            if not ({"this", "other"} <= topics or {"this", "other"} <= {*map(self._act, pieces)}):
                pieces = [text]
            whole = self._topic(text or denied, parent.topic) if len(topics - {""}) < 2 else parent.topic
            for piece in pieces:
                act = self._act(piece) or act
                topic = self._topic(piece, parent.topic) or whole
                yield Statement(piece, sentence, topic, act, denied if piece is pieces[-1] else "", heading)

    def _without_denial(self, clause: str) -> tuple[str, str]:
        """What the clause affirms, and what it denies. "Return A and keep B" affirms A."""
        plain = without_own_denials(self._lexicon.blank(clause), self._offer)
        denial = _LIMIT.search(plain) or DENIAL.search(plain)
        if denial is None:
            return clause, ""
        # In "the others (kettle, lamp) stay", the comma ends nothing.
        before = re.sub(r"\([^()]*\)", lambda aside: "_" * len(aside[0]), plain[: denial.start()])
        ends = [end.start() for end in re.finditer(r", |\band\b|\(", before)]
        if denial[0] in ("instead of", "rather than", "except"):
            ends.append(len(before))
        # In "A and B cannot be returned", the verb comes after the denial.
        end = ends[-1] if ends and (self._act(before[: ends[-1]]) or not self._act(plain)) else 0
        # In "A and B stay", both do.
        end = 0 if _ONLY_NAMES.fullmatch(plain[:end]) else end
        return clause[:end], clause[end:]

    def _act(self, text: str) -> Topic:
        if (self._has_sides and SIDE.match(text)) or self._offer.new_value.search(text):
            return "this"
        text = _ASIDE.sub(" ", self._lexicon.blank(text))
        if self._offer.verb.search(text):
            return "this"
        return "other" if kinds_in(text) - self._own_kinds - _SIDE_EFFECTS else ""

    def about_target(self, text: str) -> str:
        """The text without what a value is copied from: "change it to your default address"."""
        return _SOURCE.sub(" ", text) if self._offer.copies_values else text

    def other_ids(self, text: str) -> list[str]:
        """The ids of other things of the kind that the call acts on."""
        own = self._offer.target_id
        return [
            one
            for one in codes(text)
            if one not in self._offer.ids
            and len(one) == len(own)
            and 3 * sum(map(str.isdigit, one)) >= sum(map(str.isdigit, own))
            and (one.isdigit(), one.isalnum(), one[0].isdigit())
            == (own.isdigit(), own.isalnum(), own[0].isdigit())
            and not self._lexicon.find(one) - self._target_literals
        ]

    @property
    def _target_literals(self) -> frozenset[tuple[str, ...]]:
        target = self._offer.labels.get(self._offer.target)
        return frozenset().union(*(one.literal for one in target.rivals)) if target else frozenset()

    def _topic(self, text: str, inherited: Topic) -> Topic:
        """An id decides the topic. A label decides it only where no heading has."""
        offer, text = self._offer, self.about_target(text)
        target, said = offer.labels.get(offer.target), self._lexicon.find(text)
        if offer.target_id in codes(text) or (target and said & target.chosen[0].literal):
            return "this"
        if self.other_ids(text) or said & self._target_literals:
            return "other"
        if target is None:
            return inherited
        if said & target.words:
            return inherited
        said -= frozenset().union(*(field.words for field in offer.labels.values()))
        is_elsewhere = any(said & one.words for one in target.rivals if not inherited or one.value is None)
        return "other" if is_elsewhere else inherited
