import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.manual.pages import PAGES, ROOT, tokens_of


def links_in(page):
    """The file and the anchor of each relative link and picture."""
    parts = (part for token in tokens_of(page) for part in token.children or ())
    addresses = (urlsplit(part.attrs.get("href") or part.attrs.get("src") or "other:") for part in parts)
    return [
        ((page.parent / unquote(address.path or page.name)).resolve(), unquote(address.fragment))
        for address in addresses
        if not address.scheme
    ]


def anchors_in(page):
    """As GitHub makes them from headings."""
    headings = (text.content for tag, text in pairwise(tokens_of(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links_in(page)
        if not file.exists() or (anchor and anchor not in anchors_in(file))
    ]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {file for file, _ in links_in(page) if file in PAGES and file not in reached}
    assert sorted(reached) == sorted(PAGES)
