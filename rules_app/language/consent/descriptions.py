"""Whether the statements of a summary name a call's action and values, and describe nothing else instead."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..evidence import Sources
from ..numerals import amounts_in
from ..text import codes, content_words, fold
from .amounts import Amounts
from .claims import Claims
from .contradictions import CHARGE, PART_END, REPAYMENT, contradiction
from .labels import Candidate, Labelled, Lexicon, Phrase
from .offers import Named, Offer, is_named
from .outline import Outline, Statement
from .question_grammar import ID_NOUNS, object_matches, proposes

_WHOLE = re.compile(
    r"\b(?:entire|whole) (?:\w+ )?(?:order|booking|reservation|trip)|\b(?:all|other) (?:\w+ ){0,2}items\b"
)
_REST = re.compile(r"\b(?:rest of|other items?|remaining|everything else)\b")
_KEPT = re.compile(
    r"\b(?:keep|kept|leav|stay|remain|except|unchanged|unaffected|untouched|instead of|rather than|not the)"
)
_CONTAINS = re.compile(r"\b(?:contain\w*|includ\w+)\b[^.]*$")
_FORMER = re.compile(r"^(?:the |your )?(?:current|old|previous|original|from)\b[^:]*:|\bfrom \d.*? to (?=\d)")
_LEFT = re.compile(r"\bfrom\b(?:(?!\bfrom\b).)*?(?: to |→|->)")
_SAME_VALUE = re.compile(r"\bto (?:match|(?:the|this|that) (?:same|new|above)|(?:this|that) address)\b")
_SEVERAL = re.compile(
    r"\b(?:both|two|three|four|five|all|each)\b|\b[2-9] ?[x×]|[x×] ?[2-9]\b|\b[2-9] _|quantity"
)
_MEMBER_END = re.compile(r"; |, and | and (?=(?:the|your|change|swap|exchange|replace)\b)|, (?=the\b)")
_BECOMES = re.compile(r"\b(?:for|to|with|into|becomes)\b|→|->")
_EVERYTHING = (
    r"(?:all (?:of )?(?:the )?items|everything)(?= (?:in|from)\b)|(?:the|your) (?:entire|whole) order"
)
_SOME = re.compile(r"\b(?:some|any)(?:thing)?\b|\bone of\b")
_THESE = re.compile(r"\b(?:these|those|both) (?:two |three )?items\b|\bthis item\b")
_THE_CHANGES = re.compile(r"\bth(?:is|ese) (?:item )?(?:change|modification)s?\b")
_ITEMS = re.compile(r"\W*item(?:s|\(s\))?:")
_DONE = re.compile(r"\W*(?:all )?done\b")
_BEFORE_ARROW = re.compile(r"[^:]*(?:→|->)")
_OLD_SIDE = re.compile(
    r"\W*(?:current|original item|old\b|from:"
    r"|remove:|returning:|(?:you're )?send(?:ing)? back:|items? to return:)"
)
_NEW_SIDE = re.compile(r"\W*(?:new|to|updated|replacement)\b[\w ]{0,20}:")
_ANOTHER_OBJECT = re.compile(r"\b(?:chang|updat|modif|switch)\w* (?:\w+ ){0,3}(?:address|payment)\b")
_ARROW = re.compile("→|->")
_COPIED = re.compile(r"\b(?:to|match|use) (?:the same (?:\w+ )?as )?(?:your|the) (?:current |saved )?$")
_HOUSE_NUMBER = re.compile(r"(?<![\w#$.,-])\d+\w? (?!business|days|to\b)[a-z]")
_MULTIPLIED = re.compile(r"\b(?:to|for|with) (?:two|three|four|[2-9] ?[x×]?) _")
_OBJECT = re.compile(r" (?:the|your|an?|this|one|only|just|item)\b")


class Description:
    """What a summary says about one call. `asks` are the statements that ask to go ahead."""

    def __init__(self, outline: Outline, offer: Offer, lexicon: Lexicon, asks: Sequence[Statement]) -> None:
        self._outline, self._offer, self._lexicon = outline, offer, lexicon
        self._relevant = [one for one in outline.statements if one.topic != "other"]
        self._own = [one for one in self._relevant if one.act != "other" and one.text]
        self._acting = [one.text for one in self._own if one.act == "this"]
        self._texts = [one.text for one in self._own]
        self._asks = [one.text for one in asks if one in self._own]
        self._lists = [field for field in offer.labels.values() if field.is_list]
        self._plain = [one for one in offer.values if one[0] not in offer.labels]
        self._acting += self._listed_members()
        self._acting += self._members_as_headings()
        self.named: list[Named] = []

    def fault(self) -> str:
        """Why a yes to the summary would not be a yes to the call, or "". It fills in `named`."""
        if not self._names_the_action():
            return "the question did not name the action"
        if self._is_reported_as_done():
            return "the message reported it as done, and did not ask whether to do it"
        offer = self._offer
        unnamed = [name for name, field in offer.labels.items() if not self._names_field(name, field)]
        unnamed += self._unnamed_plain_values()
        if different := [name for name, field in offer.labels.items() if self._names_a_rival(name, field)]:
            return f"the question named another {_listed(different)} than this call's"
        if unnamed:
            return f"the question did not name this call's {_listed(unnamed)}"
        if self._is_narrower():
            return "the question was about only a part of what this call does"
        if self._does_something_else_with_it():
            return "the question described another action, or ruled this one out"
        if self._is_reversed():
            return "the question had two values the wrong way round"
        if self._has_more_among_values():
            return "the question had a value that is not in this call"
        if not offer.labels:
            return contradiction(". ".join(self._texts), offer, ())
        amounts = Amounts(self._outline, offer, self._lexicon, self._own, self._acting)
        return amounts.fault() or self._unexplained(amounts)

    def _unexplained(self, amounts: Amounts) -> str:
        claims = Claims(self._outline, self._offer, self._lexicon, amounts.sums_and_differences())
        if words := claims.unexplained():
            return f"the question said something that this call does not explain ({_quoted(words)})"
        words = claims.promised()
        return f"the question also promised something that no action does ({_quoted(words)})" if words else ""

    def _listed_members(self) -> list[str]:
        """The list that a proposal points at, as in "return these items", if it names no member itself."""
        members = frozenset().union(*(self._handles(one) for field in self._lists for one in field.chosen))
        proposal = " ".join(self._acting)
        if not proposal and len(self._lists) > 1:
            proposal = next((text for text in self._asks if _THE_CHANGES.search(text)), "")
        if not members or self._lexicon.find(proposal) & members or _SOME.search(proposal):
            return []
        if (
            not proposal
            or _ANOTHER_OBJECT.search(proposal)
            or any(one.act == "other" for one in self._relevant)
        ):
            return []
        # The call's own amount shows that a list is of what is acted on, and not of what the order holds.
        parts = (part for text in self._texts for part in PART_END.split(text))
        moved = (part for part in parts if len(self._lists) > 1 or REPAYMENT.search(part))
        refunds = {amount for part in moved for amount in amounts_in(part)}
        is_all = _THESE.search(proposal) or refunds & {*amounts_in(fold(self._offer.question))}
        return [
            one.text
            for one in self._own
            if not one.act
            and (is_all or _ITEMS.match(one.heading) or _ITEMS.match(one.text) or self._is_a_side(one.text))
        ]

    def _members_as_headings(self) -> list[str]:
        """The lines such as "Item 1: Lamp", under which a replacement is proposed."""
        headings = {one.heading for one in self._own if len(self._lists) > 1 and one.text in self._acting}
        return [one.text for one in self._own if not one.act and one.sentence in headings]

    def _is_a_side(self, text: str) -> bool:
        """Whether it gives a replacement as "old → new", or as one of the lines "From:" and "To:"."""
        return len(self._lists) > 1 and bool(
            _ARROW.search(text) or _OLD_SIDE.match(text) or _NEW_SIDE.match(text)
        )

    def _is_reported_as_done(self) -> bool:
        verb = f"(?:{self._offer.verb.pattern})"
        done = rf"(?=\w+ed\b)(?!shipped|delivered)(?:{verb}|submitted|processed|completed)"
        report = re.compile(
            rf"\b(?:was|were|is now|are now) (?:\w+ly )?{done}|\bwent through\b"
            rf"|^\W*(?:\w+ ){{0,2}}#?\w*\d (?:is {done}|{done}\W*$)"
            rf"|^\W*{verb} (?:requested|submitted|confirmed|completed?|successful)\b(?! items?\b|:)"
        )
        return any(map(report.search, self._acting)) or any(map(_DONE.match, self._texts))

    def _names_the_action(self) -> bool:
        """A verb as wide as "change" must also have the action's noun: "change … the address"."""
        offer = self._offer
        nouns = [
            word[:5]
            for word in content_words(offer.titles[0].replace("_", " "))
            if word.removesuffix("'s") not in ID_NOUNS and not offer.verb.search(word)
        ]
        if self._lists or not nouns or not offer.copies_values:
            return bool(self._acting)
        noun, verb, gap = (
            f"(?:{'|'.join(map(re.escape, nouns))})",
            f"(?:{offer.verb.pattern})",
            r"(?: [^\s_]+){0,%d}? ",
        )
        forms = rf"{verb}{gap % 5}{noun}|\b{noun}\w*{gap % 8}{verb}|\bnew (?:\w+ )?{noun}"
        forms += rf"|^\W*(?:\w+ )?{noun}\w*(?: \w+)?:"
        forms += r"|\bwill be (?:shipped|delivered) to\b" if "addre" in nouns else ""
        if "payme" in nouns:
            order = rf"(?:(?:the|your|this) )?(?:order\b|(?:order )?#?{re.escape(offer.target_id)})"
            forms += rf"|\b(?:charge|switch) {order}|\buse your{gap % 5}(?:to pay )?for {order}"
        near = re.compile(forms + (rf"|\b(?:ship|deliver){gap % 3}to\b" if "addre" in nouns else ""))
        # The second order in "update the address of A and B" shares the verb and the noun of the first.
        texts = (one.text if offer.verb.search(one.text) else one.sentence for one in self._own if one.act)
        return any(near.search(self._without_parts(text)) for text in texts)

    def _without_parts(self, text: str) -> str:
        target = self._offer.labels.get(self._offer.target)
        parts = frozenset().union(*target.chosen[0].part_names) if target else frozenset()
        for one in self._lexicon.mentions(text):
            if one.phrase in parts and not _is_attribute(text, one.end):
                text = text[: one.start] + "_" * (one.end - one.start) + text[one.end :]
        return text

    def _names_field(self, name: str, field: Labelled) -> bool:
        if field.is_list and field.has_all and (everything := self._words_for_all()):
            self.named += [Named(name, member.value, everything) for member in field.chosen]
            return True
        found = [self._words_for(name, field, member) for member in field.chosen]
        self.named += [
            Named(name, member.value, words) for member, words in zip(field.chosen, found, strict=True)
        ]
        is_repeated = max(Counter(one.value for one in field.chosen).values(), default=0) > 1
        if is_repeated and not _SEVERAL.search(self._lexicon.blank(" ".join(self._acting))):
            return False
        if (
            len(field.chosen) == 1
            and field.is_list
            and _MULTIPLIED.search(self._lexicon.blank(" ".join(self._acting)))
        ):
            return False
        return field.implied or all(found)

    def _words_for_all(self) -> str:
        """Words such as "all the items" after the verb, if nothing is picked out or kept back."""
        members = frozenset().union(*(self._handles(one) for field in self._lists for one in field.chosen))
        if self._lexicon.find(*self._acting) & members or any(
            _KEPT.search(one.denied) for one in self._relevant
        ):
            return ""
        pattern = re.compile(rf"(?:{self._offer.verb.pattern})(?: for| of)? ({_EVERYTHING})")
        return next((found[1] for text in self._acting if (found := pattern.search(text))), "")

    def _words_for(self, name: str, field: Labelled, member: Candidate) -> str:
        """The words that name one value, or ""."""
        lexicon, texts = self._lexicon, self._texts_about(field, member)
        if name == self._offer.target:
            return self._words_for_target(field, member)
        if self._offer.copies_values and not field.implied:
            # The method that is refunded is the one that is left.
            parts = (part for text in self._present_texts() for part in PART_END.split(_LEFT.sub(" ", text)))
            texts = [part for part in parts if CHARGE.search(part) or not REPAYMENT.search(part)]
        said = lexicon.find(*texts)
        if field.is_list and not self._is_acted_on(field, member):
            return ""
        if said & member.literal:
            return lexicon.quote(member.literal, *texts)
        # In "change the lamp to black", the colour belongs to the replacement, which is in a later field.
        for later in self._lists[self._lists.index(field) + 1 :] if field.is_list else ():
            said -= later.words - member.names
        return lexicon.quote(member.words & said, *texts) if field.singles_out(member, said) else ""

    def _words_for_target(self, field: Labelled, member: Candidate) -> str:
        outline, lexicon = self._outline, self._lexicon
        points_back = re.search(r"\b(?:this|that|same) order\b", " ".join(self._acting))
        texts = [outline.about_target(one.text) for one in (self._relevant if points_back else self._own)]
        if words := lexicon.quote(member.literal, *texts):
            return words
        if any(outline.other_ids(one.sentence) for one in outline.statements):
            return ""
        texts = [outline.about_target(text) for text in self._acting]
        if not lexicon.find(*texts) & member.words:
            return ""
        texts = [outline.about_target(text) for text in self._texts]
        return lexicon.quote(member.words, *texts) if field.singles_out(member, lexicon.find(*texts)) else ""

    def _is_acted_on(self, field: Labelled, member: Candidate) -> bool:
        """A list of what an order holds does not name what is returned. Only the proposal does.

        If the request to go ahead names members itself, it must name them all.
        """
        handles = self._handles(member)
        named = self._lexicon.find(*self._acting)
        # "The backpack (laptop compartment)" names no laptop.
        others = [one for one in (*field.chosen, *field.rivals) if one.names & named - member.names]
        named -= frozenset().union(*(one.words - one.names for one in others))
        asked = self._lexicon.find(*self._asks)
        asks_for_some = any(self._handles(one) & asked for one in field.chosen)
        is_described = len(member.words & named) > 1 and field.singles_out(member, named)
        return (bool(handles & named) or is_described) and (not asks_for_some or bool(handles & asked))

    def _handles(self, member: Candidate) -> frozenset[Phrase]:
        """The phrases that show a text to be about a member, or about what it replaces."""
        same = [one for field in self._lists for one in field.chosen if one.name == member.name]
        return (member.names or member.words).union(
            member.literal, *(one.literal for one in same if one.name)
        )

    def _texts_about(self, field: Labelled, member: Candidate) -> list[str]:
        """The texts, less those about the list's other members: "the lamp in black and the kettle in red"."""
        others = [one for one in field.chosen if one.name != member.name and one.name]
        if not others:
            return self._texts
        own, theirs = self._handles(member), frozenset().union(*map(self._handles, others))
        texts, is_own = [], False
        for text in self._texts:
            said = self._lexicon.find(text)
            for piece in self._by_member(text, own | theirs) if said & own and said & theirs else [text]:
                said = self._lexicon.find(piece)
                is_own = bool(said & own) if said & (own | theirs) else is_own
                texts += [piece] if is_own else []
        return texts

    def _by_member(self, text: str, handles: frozenset[Phrase]) -> Iterator[str]:
        for piece in _MEMBER_END.split(text):
            starts = [
                one.start
                for one in self._lexicon.mentions(piece)
                if one.phrase in handles and piece[: one.start].endswith((", ", " and "))
            ]
            yield from (piece[start:end] for start, end in pairwise([0, *starts, len(piece)]))

    def _names_a_rival(self, name: str, field: Labelled) -> bool:
        if name == self._offer.target:
            return False
        if name == "reason" and self._gives_another_reason(field):
            return True
        find = self._lexicon.find
        # What Interlock's own question mentions may be mentioned, such as the item that is replaced.
        known = find(fold(self._offer.question))
        rivals = [one for one in field.rivals if not one.literal & known]
        allowed = field.words.union(*(one.words for one in field.rivals if one not in rivals))
        if not field.is_list:
            has_picked = field.singles_out(field.chosen[0], find(*self._asks))
            texts = (one.text for one in self._own if not _only_lists_choices(one, has_picked=has_picked))
            said = find(*texts) - allowed
            return any(said & (one.words | one.literal) for one in rivals)
        allowed = allowed.union(*(other.words for other in self._lists))
        proposed = find(*map(_without_asides, self._acting)) - allowed
        return any(proposed & (one.names | one.literal) for one in rivals) or any(
            (find(*self._texts_about(field, member)) - (allowed - self._words_of_others(member)))
            & (one.words | one.literal)
            for member in field.chosen
            for one in rivals
            if one.name == member.name
        )

    def _gives_another_reason(self, field: Labelled) -> bool:
        """A reason may be reworded, but one that shares no word with the call's is another."""
        own = {word[:4] for one in field.chosen for text in one.texts for word in content_words(str(text))}
        given = re.findall(r"\b(?:because you|reason(?: for \w+)?:) ([^.]+)", ". ".join(self._texts))
        return any(own.isdisjoint(word[:4] for word in content_words(one)) for one in given)

    def _words_of_others(self, member: Candidate) -> frozenset[Phrase]:
        """What describes only the call's other members: the kettle's colour is not the lamp's."""
        chosen = [one for field in self._lists for one in field.chosen]
        own = frozenset().union(*(one.words for one in chosen if one.name == member.name))
        return frozenset().union(*(one.words for one in chosen)) - own

    def _unnamed_plain_values(self) -> list[str]:
        """The fields with no labels whose value is missing, or is given only as the former one."""
        plain = self._plain
        unnamed = Offer("", [], plain, self._offer.choices).unnamed_in(". ".join(self._present_texts()))
        source = self._words_for_source() if unnamed else ""
        self.named += [
            Named(name, value, source if name in unnamed else str(value))
            for name, value in plain
            if source or name not in unnamed
        ]
        return [] if source else unnamed

    def _words_for_source(self) -> str:
        """Words such as "default address", where state says that they stand for exactly the call's values.

        They do not count if another call in the question may change what they stand for.
        """
        values = {fold(str(value)) for _, value in self._plain}
        candidates = (one for field in self._offer.labels.values() for one in field.rivals)
        # A value that is implied, such as the country, is only in Interlock's own question.
        own_question = fold(self._offer.question)
        meant = ((one, {fold(str(text)) for text in one.stands_for if text}) for one in candidates)
        sources = [one for one, texts in meant if values <= texts and all(x in own_question for x in texts)]
        phrases = frozenset().union(*(one.words for one in sources))
        mentions = [
            (one, found)
            for one in self._outline.statements
            for found in self._lexicon.mentions(one.text)
            if found.phrase in phrases
        ]
        is_copied = all(_COPIED.search(one.text[: found.start]) for one, found in mentions)
        if not is_copied or any(map(_HOUSE_NUMBER.search, self._present_texts())):
            return ""
        own = (one.text[found.start : found.end] for one, found in mentions if one.text in self._acting)
        return next(own, "")

    def _is_reversed(self) -> bool:
        """Whether a replacement is described as what is replaced: "swap the new one for the old one"."""
        former = {one.text for one in self._own if _OLD_SIDE.match(one.text) or _OLD_SIDE.match(one.heading)}
        former = {text for text in former if not re.match(r"\W*(?:new|to|replace\w*)\b", text)}
        for before, after in pairwise(self._lists):
            for old, new in zip(before.chosen, after.chosen, strict=False):
                olds, news = (old.words | old.literal) - new.words, (new.words | new.literal) - old.words
                for text in self._texts_about(before, old):
                    found = list(self._lexicon.mentions(text))
                    said = {one.phrase for one in found}
                    if text in former and said & news and not said & olds:
                        return True
                    first_old = next((one.start for one in found if one.phrase in olds), 0)
                    first_new = next((one.end for one in found if one.phrase in news), len(text))
                    between = text[first_new:first_old]
                    if _BECOMES.search(between) and not re.search(
                        r"instead|from|replac|current|compared", between
                    ):
                        return True
        return False

    def _present_texts(self) -> list[str]:
        return [
            _BEFORE_ARROW.sub(" ", _FORMER.sub(" ", one.text))
            for one in (*self._referred_to(), *self._own)
            if (_NEW_SIDE.match(one.text) or not _FORMER.match(one.heading)) and not _FORMER.match(one.text)
        ]

    def _referred_to(self) -> list[Statement]:
        """The statement about another call that "to the same address" points back at."""
        statements = self._outline.statements
        pointing = [one for one in self._own if one.act == "this" and _SAME_VALUE.search(one.text)]
        if (
            not pointing
            or self._outline.other_ids(pointing[0].sentence)
            or any(self._has_figures(one.text) for one in self._own)
        ):
            return []
        return [one for one in statements[: statements.index(pointing[0])] if self._has_figures(one.text)][
            -1:
        ]

    def _has_figures(self, text: str) -> bool:
        return re.search(r"(?<![\w#$.,])\d+\b", text) is not None

    def _has_more_among_values(self) -> bool:
        """Whether a run of the call's values, such as an address, has a number in it that the call lacks."""
        values = [fold(str(value)) for _, value in self._plain]
        text, long = ", ".join(self._present_texts()), [value for value in values if len(value) > 3]
        if not self._offer.labels or len(long) < 3:
            return False
        text = re.sub(r"\b(?:address|line) ?\d:", "", text)
        run = text[max(0, text.rfind(" ".join(long[0].split()[:2]))) :]
        return bool({*codes(run[: max(0, *map(run.find, long))])} - {*codes(" ".join(values))})

    def _is_narrower(self) -> bool:
        """Whether the call acts on a whole, such as an order, and the question on only a part of it."""
        offer = self._offer
        target = offer.labels.get(offer.target)
        if self._lists:
            return False
        if not offer.copies_values and any(
            _REST.search(one.denied) and _KEPT.search(one.denied) for one in self._relevant
        ):
            return True
        if offer.has_only_a_target and not all(self._objects_match()):
            return True
        if target is None or not (parts := target.chosen[0].part_names):
            return False
        texts = self._acting
        if offer.copies_values:
            plain = [(name, value) for name, value in offer.values if name != offer.target]
            texts = [text for text in texts if any(is_named(*one, Sources([text], "")) for one in plain)]
        said = self._lexicon.find(*(texts if offer.copies_values else self._texts))
        if all(part & said for part in parts) or not any(part & said for part in parts):
            return False
        is_object = re.compile(rf"(?:{offer.verb.pattern})(?: (?:of|the|your|only|just|item))*:? _")
        if any(is_object.search(self._without_parts(text)) for text in texts):
            return True
        if _WHOLE.search(" ".join(self._texts)):
            return False
        loose = texts if offer.copies_values else self._texts
        return any("__" in _CONTAINS.sub("", self._without_parts(text)) for text in loose)

    def _objects_match(self) -> Iterator[bool]:
        """For each use of the verb with an object: "cancel the insurance on ZFA04Y" cancels no booking."""
        offer = self._offer
        target = offer.labels.get(offer.target)
        parts = [str(part) for part in target.chosen[0].parts] if target else []
        only_target = Offer(offer.question, [*offer.titles, *parts], offer.values[:1])
        for text in self._acting:
            for verb in offer.verb.finditer(text):
                if _OBJECT.match(text, verb.end()):
                    yield object_matches(text[verb.end() :], only_target)

    def _does_something_else_with_it(self) -> bool:
        offer, find = self._offer, self._lexicon.find
        members = frozenset().union(*(self._handles(one) for field in self._lists for one in field.chosen))
        for one in self._relevant:
            is_on_target = one.topic == "this" or proposes(one.text, offer) is False
            names_it = bool(find(one.text) & members) or (offer.has_only_a_target and is_on_target)
            if one.act == "other" and names_it:
                return True
            rules_it_out = offer.verb.search(one.denied) and not re.search(
                r"\b(?:after|once|further|again)\b", one.sentence
            )
            names_it = bool(find(one.denied) & members) or (
                not members and offer.target_id in codes(one.denied)
            )
            if names_it and (rules_it_out or (_KEPT.search(one.denied) and not offer.copies_values)):
                return True
        return False


def _only_lists_choices(statement: Statement, *, has_picked: bool) -> bool:
    """Whether it says what could be chosen. Once the request to go ahead `has_picked` one, that is most."""
    is_background = "option" in statement.heading or re.search(
        r"\bhas a balance\b|^you have\b", statement.text
    )
    is_short = "balance" in statement.text and re.search(r"enough|cover|sufficient", statement.denied)
    return bool(
        (has_picked and is_background) or is_short or re.search(r"\bcan only\b.* or ", statement.text)
    )


def _is_attribute(text: str, end: int) -> bool:
    """Whether the words that end here only say which order is meant, as in "your laptop order"."""
    return re.match(rf" (?:{'|'.join(ID_NOUNS)})\b", text[end:]) is not None


def _without_asides(text: str) -> str:
    """Without the words that only say which order is meant: "your lamp order", "#W1 (lamp and kettle):"."""
    text = re.sub(rf"\byour(?: \w+){{1,2}} (?={'|'.join(ID_NOUNS)})", "", text)
    return re.sub(r"(?<=\d) \([^()]*\):?$", "", text)


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))
