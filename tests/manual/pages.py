"""Reading the README and the manual."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks_of(name, language):
    tokens = tokens_of(ROOT / "docs" / name)
    return [token.content for token in tokens if token.type == "fence" and token.info == language]
