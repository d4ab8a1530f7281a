"""Telling which language a customer writes in. It goes by script and common words, so it needs no model."""

import re
from collections.abc import Sequence
from functools import reduce

from .text import FUNCTION_CHARACTERS, FUNCTION_WORDS, codes, fold, words

_COMMON = {
    "en": "where what when how why which who hello thanks thank cancel return refund order check track "
    "change address status instead actually also never mind not don't help send again too",
    "es": "hola gracias quiero quisiera necesito dónde donde está cuándo cómo qué mi mis el los las del una "
    "por pedido sí puedo puede ayuda devolver dirección cambiar reembolso cancelar favor y vale de que la",
    "fr": "bonjour merci je veux voudrais où est ma mon mes le les une des pour commande oui vous pouvez "
    "annuler rembourser remboursement s'il plaît pas avec c'est j'ai colis et de que la",
    "de": "hallo danke ich möchte will wo ist meine mein der die das eine und nicht bitte bestellung ja nein "
    "können sie stornieren für wann wie zurück paket",
    "pt": "olá oi obrigado obrigada quero gostaria preciso onde está meu minha uma os não sim você pedido "
    "por favor cancelar reembolso devolver endereço encomenda de que o do",
}
_WORDS = {language: set(common.split()) for language, common in _COMMON.items()}
_WORDS["en"] |= FUNCTION_WORDS - {"a", "so", "as", "me"}
_ANYWHERE = frozenset(["okay", "yeah", "nope"])
_KANA = re.compile("[\u3040-\u30ff]")
_HAN = re.compile("[\u3400-\u9fff]")


def language_after(said: Sequence[str]) -> str:
    """The language of a customer who has written these messages. Only the latest few are read."""
    return reduce(lambda current, message: language_of(message[:1000], current), said[-8:], "")


def language_of(message: str, current: str = "") -> str:
    """The language of a message, as a code such as "en". It stays `current` unless the message shows another.

    An id, a number, "ok" or an address shows none.
    """
    text = fold(message)
    if _KANA.search(text):
        return "ja"
    latin = [word for word in words(text) if not codes(word) and not _HAN.match(word)]
    scores = {language: sum(word in common for word in latin) for language, common in _WORDS.items()}
    best = max(scores, key=lambda language: (scores[language], language == current))
    # An English sentence may quote a Chinese address, which has none of a sentence's small words.
    if _HAN.search(text) and (scores[best] < 2 or any(one in text for one in FUNCTION_CHARACTERS)):
        return "ja" if current == "ja" and not re.search("[我你您的吗吧请这么]", text) else "zh"
    if scores[best]:
        return best
    is_prose = any(len(word) > 3 and word not in _ANYWHERE for word in latin) and not re.search(r"\b\d", text)
    return "en" if is_prose and current in ("", "zh", "ja") else current
