"""Grading findings against labels: which were found, which the model missed and which it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .items import Item, Label
from .quotes import Finding, locate

Labelled = tuple[str, Label]


@dataclass
class Grade:
    """Each label, with its item's id, is in one of the first three lists. `extra` findings match no label."""

    found: list[Labelled] = field(default_factory=list)
    missed: list[Labelled] = field(default_factory=list)
    dropped: list[Labelled] = field(default_factory=list)
    extra: list[Finding] = field(default_factory=list)

    @property
    def labels(self) -> int:
        return len(self.found) + len(self.missed) + len(self.dropped)


def grade(items: Sequence[Item], read: Sequence[Item], findings: Sequence[Finding]) -> Grade:
    """Grades the verified findings of labelled items. `read` are the items as the model was given them.

    A finding matches one label of its kind: a label that quotes the same message, or one with no quote.
    """
    result, seen = Grade(), {item.id: item.messages for item in read}
    for item in items:
        if item.labels is None:
            continue
        messages = seen.get(item.id, ())
        unused = [finding for finding in findings if finding.item == item.id and finding.verified]
        for label in sorted(item.labels, key=lambda label: not label.quote):
            places = locate(label.quote, messages) if label.quote else range(len(messages))
            alike = (finding for finding in unused if finding.kind == label.kind)
            answer = next((finding for finding in alike if finding.message in places), None)
            (result.found if answer else result.missed if places else result.dropped).append((item.id, label))
            if answer:
                unused.remove(answer)
        result.extra += unused
    return result
