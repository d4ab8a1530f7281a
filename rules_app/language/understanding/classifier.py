"""Classifying intents with no model: character n-gram TF-IDF and logistic regression on the examples."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

from ..intents import Intent
from ..text import FUNCTION_WORDS, codes, content_words, fold, is_chinese, normalise, words

# Weak regularisation: with a few examples each, the default leaves every probability near chance.
_INVERSE_REGULARISATION = 100
# A word counts as known if this share of its n-grams is known, which allows for typos and endings.
_KNOWN_SHARE = 0.6
# The least confidence in a message that opens as only one intent's examples do, and has only its words.
_PLAIN_COMMAND = 0.7
# A message is torn between two intents if together they are at least this likely.
_TORN = 0.7
_REFUSAL = re.compile(
    r"(?:(?:don't|dont|do not) (?:want|need|wish)|(?:^|(?<=[,.;] )|please )(?:don't|dont|do not)|no need"
    r"|不想|不要|不用|不需要|无需|(?<![特分区个级类告性识])别)(?P<what>[^,.;!?。]*)",
    re.IGNORECASE,
)
# Shorter words are too like each other to tell a typo from another word.
_SHORTEST_MISSPELT = 5
_ZH_BRIEFLY = re.compile("([查看问])(?:下|一?[查看问]|询一?下)")
_training = threading.Lock()


@dataclass(frozen=True)
class Guess:
    """The likeliest intent. `coverage` is the share of the message's words found in its examples.

    `rival` is another intent that is nearly as likely. `misspelt` is true if a word had to be corrected.
    """

    intent: str | None = None
    confidence: float = 0.0
    coverage: float = 0.0
    rival: str | None = None
    misspelt: bool = False


class Classifier:
    def __init__(self, examples: Sequence[tuple[str, str]]) -> None:
        self._known: dict[str, set[str]] = {}
        for intent, text in examples:
            self._known.setdefault(intent, set()).update(_grams(text))
        self._vocabulary = {word for _, text in examples for word in _plain_words(text)}
        self._openings = {(intent, word) for intent, text in examples for word in content_words(text)[:1]}
        self._verbatim = {(intent, *_plain_words(text)) for intent, text in examples}
        refusals = [found["what"] for _, text in examples for found in _REFUSAL.finditer(fold(text))]
        self._refused = {word for refusal in refusals for word in content_words(refusal)}
        self._pipeline = _fit(examples) if len(self._known) > 1 else None

    def guess(self, message: str) -> Guess:
        """The likeliest intent. Its confidence is its probability, lowered if the words are unfamiliar.

        Probability alone is useless with few intents: one of two always has at least half, even for
        gibberish.
        """
        typed = self.without_refusals(message)
        text = self._respelt(typed)
        if not self._known or not _plain_words(text):
            return Guess()
        (intent, probability), *others = self._likeliest(text)
        misspelt = text != typed
        if (intent, *_plain_words(text)) in self._verbatim:
            return Guess(intent, probability, 1.0, misspelt=misspelt)
        shares = [self._share(intent, word) for word in content_words(" ".join(_plain_words(text)))]
        familiarity = min(1.0, max(shares, default=0) / _KNOWN_SHARE) ** 2
        if not familiarity:
            return Guess()
        coverage = sum(share >= _KNOWN_SHARE for share in shares) / len(shares)
        if coverage == 1 and [name for name in self._known if self.opens_request(name, text)] == [intent]:
            probability = max(probability, _PLAIN_COMMAND)
        rivals = (name for name, chance in others if (probability + chance) * familiarity >= _TORN)
        return Guess(intent, probability * familiarity, coverage, next(rivals, None), misspelt)

    def opens_request(self, intent: str, text: str) -> bool:
        """Whether the text opens as one of the intent's examples or names does, as "cancel it" may."""
        said = [word for word in content_words(self._respelt(text)) if not codes(word)]
        # A Chinese verb may follow its object.
        return any((intent, word) in self._openings for word in (*said[:1], *filter(is_chinese, said)))

    def _respelt(self, text: str) -> str:
        """Corrects each unknown word that is one slip of the finger from a word of the examples."""

        def corrected(found: re.Match[str]) -> str:
            word = found[0].lower()
            if word in self._vocabulary or word in FUNCTION_WORDS:
                return found[0]
            close = _one_slip_from(word) & self._vocabulary
            is_typo = len(close) == 1 and not any(word.startswith(one) for one in close if word[-1] in "sd")
            return close.pop() if is_typo else found[0]

        return re.sub(r"\b[A-Za-z]{4,20}\b(?!')", corrected, text)

    def without_refusals(self, message: str) -> str:
        """Removes "don't cancel it", but not "don't want it" or a refusal that the examples contain."""
        return _REFUSAL.sub(self._drop_unless_in_examples, normalise(message))

    def refusals(self, message: str) -> list[str]:
        """What `without_refusals` removes, without the "don't"."""
        found = _REFUSAL.finditer(normalise(message))
        return [one["what"] for one in found if self._drop_unless_in_examples(one) != one[0]]

    def _drop_unless_in_examples(self, refusal: re.Match[str]) -> str:
        head = next(iter(content_words(refusal["what"])), "")
        return " " if head and not codes(head) and head not in self._refused else refusal[0]

    def _likeliest(self, text: str) -> list[tuple[str, float]]:
        """The two likeliest intents, with their probabilities."""
        if self._pipeline is None:
            return [(next(iter(self._known)), 1.0)]
        (probabilities,) = self._pipeline.predict_proba([text])
        ranked = sorted(zip(self._pipeline.classes_, probabilities, strict=True), key=lambda one: -one[1])
        return [(str(intent), float(probability)) for intent, probability in ranked[:2]]

    def _share(self, intent: str, word: str) -> float:
        grams = [word] if is_chinese(word) else list(_slices(f" {word} ", (3, 4)))
        return sum(gram in self._known[intent] for gram in grams) / len(grams)


def classifier_for(intents: Iterable[Intent]) -> Classifier:
    """A cached classifier, trained on each intent's name, aliases and examples (or else its description)."""
    examples = tuple(
        (intent.name, text)
        for intent in intents
        for text in (*(intent.examples or [intent.description]), *map(_spell, (intent.name, *intent.aliases)))
    )
    with _training:
        return _train(examples)


@lru_cache(maxsize=32)
def _train(examples: tuple[tuple[str, str], ...]) -> Classifier:
    return Classifier([(intent, text) for intent, text in examples if _plain_words(text)])


def _fit(examples: Sequence[tuple[str, str]]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]
    from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
    from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    regression = LogisticRegression(
        C=_INVERSE_REGULARISATION, fit_intercept=False, class_weight="balanced", max_iter=1000
    )
    pipeline = make_pipeline(TfidfVectorizer(analyzer=_grams, sublinear_tf=True), regression)
    # scikit-learn warns if over half of the labels are unique. Doubling the rows avoids that.
    rows = list(examples) * (2 if len({intent for intent, _ in examples}) * 2 > len(examples) else 1)
    with threadpool_limits(1):  # At these sizes, more threads only wait for each other.
        return pipeline.fit([text for _, text in rows], [intent for intent, _ in rows])


def _spell(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name)


def _one_slip_from(word: str) -> set[str]:
    """The words with two letters swapped or, if long enough, with one more, one fewer or one other.

    People seldom mistype a word's first letter, so that is kept.
    """
    splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    swapped = {head + tail[1] + tail[0] + tail[2:] for head, tail in splits if len(tail) > 1}
    edited = {head + tail[1:] for head, tail in splits} | {
        head + letter + tail[skip:]
        for head, tail in splits
        for letter in ascii_lowercase
        for skip in ((0, 1) if len(word) > _SHORTEST_MISSPELT else (0,))
    }
    return swapped | {one for one in edited if len(one) >= _SHORTEST_MISSPELT}


def _plain_words(text: str) -> list[str]:
    """The words without ids and amounts, which say nothing about the intent."""
    return [word for word in words(_ZH_BRIEFLY.sub(r"\1一下", text)) if not codes(word)]


def _grams(text: str) -> list[str]:
    return [
        gram
        for word in _plain_words(text)
        for gram in (_slices(word, (1, 2, 3)) if is_chinese(word) else _slices(f" {word} ", (2, 3, 4, 5)))
    ]


def _slices(text: str, sizes: Iterable[int]) -> Iterator[str]:
    return (text[at : at + size] for size in sizes for at in range(len(text) - size + 1))
