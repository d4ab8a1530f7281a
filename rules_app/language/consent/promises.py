"""Finding what a summary promises beside a call, that no action of the rulebook could do.

The words about other calls are not explained one by one, since those calls have not been made yet. But a
customer who was promised a voucher with their cancellation has not agreed to the cancellation alone.
"""

import re
from collections.abc import Iterator, Sequence

from ..text import codes, content_words, fold, words
from .labels import phrase_of
from .offers import Offer, kinds_in
from .outline import Statement
from .plain_words import FAVOUR
from .question_grammar import ID_NOUNS, OBJECT_END, PROPOSAL

_ON_ANOTHER = re.compile(rf"\b(?:in|from|on) (?:{'|'.join(sorted(ID_NOUNS))}) #?\w*\d")
_REPORTED = re.compile(r"(?:\b(?:is|are|was|were|be|been|have)|'ve) (?:also )?$")
_STANDS_FOR = frozenset(words("it them this that these those both all one ones"))


def empty_promises(statements: Sequence[Statement], offer: Offer) -> Iterator[str]:
    """The words by which statements about other calls promise something that is no call at all."""
    titles = [fold(one).replace("_", " ") for one in offer.actions]
    if not titles:
        return
    possible = {kind for title in titles for kind in kinds_in(title)} | {"refund"}
    possible |= {"change", "exchange"} if possible & {"change", "exchange"} else set()
    things = _things(offer, titles)
    for one in statements:
        favours = FAVOUR.findall(one.text)
        yield from (found for found in favours if found not in " ".join([*titles, *offer.label_texts]))
        is_proposed = PROPOSAL.search(one.sentence) or offer.any_verb.match(one.text)
        for verb in offer.any_verb.finditer(one.text):
            is_reported = _REPORTED.search(one.text[: verb.start()])
            if kinds_in(verb[0]) - possible and (is_proposed or is_reported):
                yield verb[0]
            elif is_proposed and kinds_in(verb[0]) - {"refund"} and not _acts_on(one, verb.end(), things):
                yield verb[0] + OBJECT_END.split(one.text[verb.end() :])[0].rstrip()


def _things(offer: Offer, titles: Sequence[str]) -> set[str]:
    """What a call can act on: the nouns in the actions' names, and whatever the labels know of."""
    candidates = [one for field in offer.labels.values() for one in (*field.chosen, *field.rivals)]
    texts = [text for one in candidates for text in (one.name, *one.parts, *one.context) if text]
    nouns = [word for title in titles for word in content_words(title)[1:]]
    return {stem for text in (*texts, *nouns, *ID_NOUNS, "method following") for stem in phrase_of(text)}


def _acts_on(statement: Statement, start: int, things: set[str]) -> bool:
    """Whether the verb that ends at `start` has such a thing as its object, or an id."""
    rest = statement.text[start:]
    phrase = OBJECT_END.split(rest)[0]
    if codes(phrase) or things & {*phrase_of(phrase)}:
        return True
    if _ON_ANOTHER.search(rest):
        return True
    is_vague = {*words(phrase)} <= _STANDS_FOR
    return statement.topic == "other" or (
        is_vague and (rest.endswith(":") or bool(things & {*phrase_of(rest)}))
    )
