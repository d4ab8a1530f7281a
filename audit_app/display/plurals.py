"""Small pieces of English, for pages and commands alike. No Django."""


def counted(number: int, noun: str, ending: str = "s") -> str:
    """`1 rule`, or `1,200 rules`."""
    return f"{number:,} {noun}{ending * (number != 1)}"
