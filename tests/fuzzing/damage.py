"""Ways to damage a valid text, tree or file, so that a parser gets well into it before it meets the harm."""

import re
from copy import deepcopy
from decimal import Decimal
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from tests.formats.books import AWKWARD

NUMERALS = ["0", "-1", "1e400", "1e-400", "1e99999999999999999999", "9" * 30, "9" * 5000, "nan", "inf"]
NUMERALS += ["2147483648", "²", "٣", "1_0", "0x10"]
TIMES = ["0000-00-00", "0001-01-01", "9999-12-31", "2026-02-30", "9999-12-31T23:59:59-14:00"]
TIMES += ["0001-01-01T00:00:00+14:00", "31/12/9999", "24:61"]
WORDS = [*AWKWARD, *NUMERALS, *TIMES, *"\x00\ud800\u202e()[]{}<>&%$/.,:İß", "(" * 2000, "not(" * 400]
SCALARS = [None, True, False, 0, -1, 2**31, 2**63, 10**200, Decimal("0.1"), Decimal("1e-200"), [], {}]

_TOKEN = re.compile(r"\d+|\w+|.", re.DOTALL)


def text(random, original):
    tokens = _TOKEN.findall(original) or [""]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(tokens))
        words = NUMERALS if tokens[at].isdigit() else WORDS
        new = random.choice([random.choice(words), random.choice(words), random.choice(tokens), ""])
        tokens[at] = new + random.choice(["", "", tokens[at]])
    return "".join(tokens)


def raw(random, original):
    at = random.randrange(len(original))
    rest = original[at + random.randrange(4) :] if random.random() < 0.9 else b""
    return original[:at] + random.randbytes(random.randrange(4)) + rest


def tree(random, original):
    """Of JSON's kind."""
    holder = [deepcopy(original)]
    for _ in range(random.randint(1, 2)):
        spots = list(_spots(holder))
        (owner, key), (other, other_key) = random.choice(spots), random.choice(spots)
        change = random.choice(["edit", "edit", "junk", "junk", "graft", "wrap", "remove", "rename"])
        if change == "edit" and isinstance(owner[key], str):
            owner[key] = text(random, owner[key])
        elif change == "graft":
            owner[key] = deepcopy(other[other_key])
        elif change == "wrap":
            owner[key] = [owner[key]]
        elif change == "remove" and owner is not holder:
            del owner[key]
        elif change == "rename" and isinstance(owner, dict):
            owner[random.choice([str(other_key), random.choice(WORDS)])] = owner.pop(key)
        else:
            owner[key] = deepcopy(random.choice(random.choice([SCALARS, WORDS])))
    return holder[0]


def xml(random, original):
    root = ElementTree.fromstring(original)
    for _ in range(random.randint(1, 2)):
        elements = list(root.iter())
        one, other = random.choice(elements), random.choice(elements)
        change = random.choice(["text", "text", "attribute", "attribute", "remove", "graft", "rename"])
        if change == "text":
            one = random.choice([each for each in elements if (each.text or "").strip()] or elements)
            one.text = text(random, one.text or "")
        elif change == "attribute" and one.attrib:
            name = random.choice(list(one.attrib))
            old = one.attrib.pop(name)
            if new := random.choice([text(random, old), random.choice(WORDS), other.get(name)]):
                one.set(name, new)
        elif change == "remove" and len(one):
            one.remove(random.choice(one))
        elif change == "rename":
            one.tag = other.tag
        else:
            one.append(deepcopy(other))
    return encoded(ElementTree.tostring(root, "unicode"))


def archive(random, original, damage):
    """`damage` is done to one member, or that member is left out."""
    with ZipFile(BytesIO(original)) as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    name = random.choice(list(members))
    members[name] = damage(random, members[name])
    if random.random() < 0.05:
        del members[name]
    return zipped(members)


def zipped(members):
    with ZipFile(buffer := BytesIO(), "w") as file:
        for name, content in members.items():
            with file.open(name, "w") as member:
                member.write(content)
    return buffer.getvalue()


def encoded(source):
    return source.encode(errors="surrogatepass")


def _spots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _spots(value[key])
