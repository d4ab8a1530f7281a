"""What an erasure keeps while it works: the plan, which is secret, and the report, which names nobody."""

from dataclasses import asdict, dataclass, field

from django.db.models import F

from rules_app.models import Erasure
from rules_app.models.encryption import decrypt, encrypt

from .traces import Traces


@dataclass
class Plan:
    """`named` are the values that a person gave, and `values` all that are looked for.

    `names` are those of them that the record gave as the customer's name. `groups` are as in `Traces`.
    `own` are the customer's requests that are still to be erased. The scan stands at the row `cursor` of
    the place `place`. `others` has, for each value, the other customers whose requests hold it.
    `again` says that this round had to pass over rows that were in use, such as a conversation in a turn.
    """

    customer: str
    named: list[str]
    keys: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)
    own: list[str] = field(default_factory=list)
    begun: bool = False
    again: bool = False
    place: str = ""
    cursor: str | None = None
    others: dict[str, list[str]] = field(default_factory=dict)

    @property
    def traces(self) -> Traces:
        return Traces(self.customer, self.keys, self.values, self.groups)


@dataclass
class Report:
    """`mentions` counts rows by the name of their place, and `examples` are other people's requests.

    `shared` values are other customers' too, and are left with them. `waits` are requests still open.
    `incidents` are the open ones that hold a request of theirs. With `id_is_a_word`, sentences keep it.
    """

    requests: int = 0
    holds: int = 0
    limits_until: str = ""
    shared: int = 0
    id_is_a_word: bool = False
    mentions: dict[str, int] = field(default_factory=dict)
    examples: list[str] = field(default_factory=list)
    versions: list[tuple[int, str]] = field(default_factory=list)
    waits: list[str] = field(default_factory=list)
    incidents: list[int] = field(default_factory=list)
    done: int = 0
    total: int = 0

    @property
    def is_empty(self) -> bool:
        return not self.requests and not self.mentions


class Overtaken(Exception):
    """Another process has taken this step, or a person has cancelled."""


class Work:
    def __init__(self, erasure: Erasure) -> None:
        self.erasure, self.agent = erasure, erasure.agent
        self.plan, self.report = Plan(**decrypt(erasure.encrypted)), Report(**erasure.report)

    def save(self, status: str | None = None) -> None:
        """Call it in the transaction of the step, which then is undone if it was overtaken."""
        erasure = self.erasure
        erasure.status = status or erasure.status
        over = erasure.status in (Erasure.Status.DONE, Erasure.Status.CANCELLED)
        if not Erasure.objects.filter(pk=erasure.pk, step=erasure.step).update(
            status=erasure.status,
            actor=erasure.actor,
            step=F("step") + 1,
            encrypted="" if over else encrypt(asdict(self.plan)),
            report=asdict(self.report),
        ):
            raise Overtaken
        erasure.step += 1
