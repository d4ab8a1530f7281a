"""Counts with their nouns. Commands that run without Django use this too."""


def counted(number: int, noun: str, ending: str = "s") -> str:
    """Return a phrase such as `1 rule` or `1,200 rules`."""
    return f"{number:,} {noun}{ending * (number != 1)}"
