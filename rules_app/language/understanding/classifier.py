"""Classifying intents with no model: character n-gram TF-IDF and logistic regression on the examples."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..intents import Intent
from ..text import codes, content_words, fold, is_chinese, normalise, words

# Weak regularisation: with a few examples each, the default leaves every probability near chance.
_INVERSE_REGULARISATION = 100
# A word counts as known if this share of its n-grams is known, which allows for typos and endings.
_KNOWN_SHARE = 0.6
_REFUSAL = re.compile(
    r"(?:(?:don't|dont|do not) (?:want|need|wish)|(?:^|(?<=[,.;] )|(?<=please ))(?:don't|dont|do not)|no need"
    r"|不想|不要|不用|不需要|无需|(?<![特分区个级类告性识])别)(?P<what>[^,.;!?。]*)",
    re.IGNORECASE,
)
_training = threading.Lock()


@dataclass(frozen=True)
class Guess:
    """The likeliest intent. `coverage` is the share of the message's words found in its examples."""

    intent: str | None = None
    confidence: float = 0.0
    coverage: float = 0.0


class Classifier:
    def __init__(self, examples: Sequence[tuple[str, str]]) -> None:
        self._known: dict[str, set[str]] = {}
        for intent, text in examples:
            self._known.setdefault(intent, set()).update(_grams(text))
        self._verbatim = {(intent, *_plain_words(text)) for intent, text in examples}
        refusals = [found["what"] for _, text in examples for found in _REFUSAL.finditer(fold(text))]
        self._refused = {word for refusal in refusals for word in content_words(refusal)}
        self._pipeline = _fit(examples) if len(self._known) > 1 else None

    def guess(self, message: str) -> Guess:
        """The likeliest intent. Its confidence is its probability, lowered if the words are unfamiliar.

        Probability alone is useless with few intents: one of two always has at least half, even for
        gibberish.
        """
        text = self.without_refusals(message)
        if not self._known or not _plain_words(text):
            return Guess()
        intent, probability = self._likeliest(text)
        if (intent, *_plain_words(text)) in self._verbatim:
            return Guess(intent, probability, 1.0)
        shares = [self._share(intent, word) for word in content_words(" ".join(_plain_words(text)))]
        familiarity = min(1.0, max(shares, default=0) / _KNOWN_SHARE) ** 2
        if not familiarity:
            return Guess()
        return Guess(intent, probability * familiarity, sum(s >= _KNOWN_SHARE for s in shares) / len(shares))

    def without_refusals(self, message: str) -> str:
        """Removes "don't cancel it", but not "don't want it" or a refusal that the examples contain."""
        return _REFUSAL.sub(self._drop_unless_in_examples, normalise(message))

    def _drop_unless_in_examples(self, refusal: re.Match[str]) -> str:
        head = next(iter(content_words(refusal["what"])), "")
        return " " if head and not codes(head) and head not in self._refused else refusal[0]

    def _likeliest(self, text: str) -> tuple[str, float]:
        if self._pipeline is None:
            return next(iter(self._known)), 1.0
        (probabilities,) = self._pipeline.predict_proba([text])
        return str(self._pipeline.classes_[probabilities.argmax()]), float(probabilities.max())

    def _share(self, intent: str, word: str) -> float:
        grams = [word] if is_chinese(word) else list(_slices(f" {word} ", (3, 4)))
        return sum(gram in self._known[intent] for gram in grams) / len(grams)


def classifier_for(intents: Iterable[Intent]) -> Classifier:
    """A cached classifier, trained on each intent's name, aliases and examples (or else its description)."""
    examples = tuple(
        (intent.name, text)
        for intent in intents
        for text in (*(intent.examples or [intent.description]), *map(_spell, (intent.name, *intent.aliases)))
        if _plain_words(text)
    )
    with _training:
        return _train(examples)


@lru_cache(maxsize=32)
def _train(examples: tuple[tuple[str, str], ...]) -> Classifier:
    return Classifier(examples)


def _fit(examples: Sequence[tuple[str, str]]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]
    from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
    from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]

    regression = LogisticRegression(
        C=_INVERSE_REGULARISATION, fit_intercept=False, class_weight="balanced", max_iter=1000
    )
    pipeline = make_pipeline(TfidfVectorizer(analyzer=_grams, sublinear_tf=True), regression)
    # scikit-learn warns if over half of the labels are unique. Doubling the rows avoids that.
    rows = list(examples) * (2 if len({intent for intent, _ in examples}) * 2 > len(examples) else 1)
    return pipeline.fit([text for _, text in rows], [intent for intent, _ in rows])


def _spell(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name)


def _plain_words(text: str) -> list[str]:
    """The words without ids and amounts, which say nothing about the intent."""
    return [word for word in words(text) if not codes(word)]


def _grams(text: str) -> list[str]:
    return [
        gram
        for word in _plain_words(text)
        for gram in (_slices(word, (1, 2, 3)) if is_chinese(word) else _slices(f" {word} ", (2, 3, 4, 5)))
    ]


def _slices(text: str, sizes: Iterable[int]) -> Iterator[str]:
    return (text[at : at + size] for size in sizes for at in range(len(text) - size + 1))
