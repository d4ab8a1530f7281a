"""Splitting a written policy into clauses, each of which can be read and enforced by itself."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..parse.plain import check_text
from ..problems import InvalidValue
from .outline import Block, blocks_of, is_lead_in, is_sentence, is_short, is_title

MAX_POLICY_LENGTH = 300_000
MAX_CLAUSES = 1000
_MAX_NESTING = 12
BETWEEN_HEADINGS = " › "


@dataclass(frozen=True)
class Passage:
    """A clause that has no id yet."""

    heading: str
    text: str


@dataclass
class _Node:
    block: Block
    children: list["_Node"] = field(default_factory=list)

    @property
    def line(self) -> str:
        """Its own words, with its number but with no bullet."""
        return f"{self.block.marker.strip('-')} {self.block.text}".strip()

    def lines_below(self, indent: str = "") -> Iterator[str]:
        for child in self.children:
            yield f"{indent}{child.block.marker} {child.block.text}" if child.block.marker else child.line
            yield from child.lines_below(f"{indent}  ")

    @property
    def stands_alone(self) -> bool:
        text = self.block.text
        if self.block.kind != "item" or text[:1].islower():
            return False
        return is_sentence(text) or bool(self.children) or self.block.style.startswith("1.1")


def split_policy(text: str) -> list[Passage]:
    """Split plain text or Markdown. Raises `InvalidValue` if it is empty or too long."""
    if len(text) > MAX_POLICY_LENGTH:
        raise InvalidValue(f"it is longer than {MAX_POLICY_LENGTH:,} characters")
    top = _tree(blocks_of(check_text(text)))
    title = ""
    if len(top) == 1 and top[0].block.kind == "heading" and top[0].children:
        title, top = top[0].line, top[0].children
    # The document's title heads only the clauses that have no other heading.
    found = [Passage(one.heading or title, one.text) for one in _passages(top, ())]
    if not found:
        raise InvalidValue("it has no text")
    if len(found) > MAX_CLAUSES:
        raise InvalidValue(f"it has {len(found):,} clauses, and a version holds at most {MAX_CLAUSES:,}")
    return found


def _tree(blocks: list[Block]) -> list[_Node]:
    path = [_Node(Block("heading", ""))]
    for block in blocks:
        if not block.text.strip():
            continue
        siblings = (
            at
            for at, node in enumerate(path)
            if block.kind == "item" and (node.block.style, node.block.depth) == (block.style, block.depth)
        )
        del path[next(siblings, _MAX_NESTING) :]
        while len(path) > 1 and not _holds(path[-1], block):
            path.pop()
        path[-1].children.append(node := _Node(block))
        path.append(node)
    return path[0].children


def _holds(parent: _Node, block: Block) -> bool:
    above = parent.block
    if above.kind == "heading":
        return block.kind != "heading" or block.depth > above.depth
    is_numbered_title = above.kind == "item" and above.style != "-" and is_title(above.text)
    if block.kind == "heading":
        return False
    if block.kind != "item":
        return is_numbered_title or (block.kind == "verbatim" and is_lead_in(above.text))
    if above.kind == "item":
        return block.depth > above.depth or (block.depth == above.depth and above.style != "-")
    return above.kind == "paragraph" and (
        is_lead_in(above.text) or block.style == "-" or not is_sentence(above.text)
    )


def _passages(nodes: list[_Node], headings: tuple[str, ...]) -> Iterator[Passage]:
    heading, fragments = BETWEEN_HEADINGS.join(headings), _Node(Block("paragraph", ""))
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        if _is_fragment(node) and (fragments.children or (following and _is_fragment(following))):
            fragments.children.append(node)
            if not (following and _is_fragment(following)):
                yield Passage(heading, "\n".join(fragments.lines_below()))
                fragments.children = []
        elif node.children and _is_heading(node):
            yield from _passages(node.children, (*headings, node.line.rstrip(":： ")))
        elif not is_lead_in(node.block.text) and all(child.stands_alone for child in node.children):
            yield Passage(heading, node.line)
            yield from _passages(node.children, headings)
        else:
            yield Passage(heading, "\n".join([node.line, *node.lines_below()]))


def _is_fragment(node: _Node) -> bool:
    return node.block.style == "-" and not node.stands_alone and is_short(node.block.text, 5)


def _is_heading(node: _Node) -> bool:
    """Whether it only names the subject of the clauses below it, as "Payment:" does."""
    block = node.block
    if block.kind == "heading":
        return True
    is_label = is_title(block.text) or (is_lead_in(block.text) and is_short(block.text, 4))
    is_condition = block.text.lower().startswith(("if ", "when ", "unless ", "only ", "except ", "either"))
    has_clauses = all(child.stands_alone or child.block.kind == "paragraph" for child in node.children)
    return is_label and not is_condition and has_clauses
