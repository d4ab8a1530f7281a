"""An erasure's working state: the plan, which names the customer, and the report, which names nobody."""

from dataclasses import asdict, dataclass, field

from django.db.models import Q

from rules_app.models import Erasure
from rules_app.models.encryption import decrypt, encrypt

from .traces import Traces


@dataclass
class Plan:
    """What an erasure looks for, and how far it has come. It is stored encrypted, by field name.

    `named` are the values that staff typed in, and `values` are all the values to look for. `names` are those
    that the record gave as the customer's name. `shared` are not looked for, since other customers have them
    too. `keys` and `groups` are as in `Traces`. `own` lists the requests that are still to be erased.

    The search has reached row `cursor` of `place`. `others` lists, for each value, the other customers whose
    requests hold it. `again` means that this round skipped rows in use, such as a conversation in mid-turn.

    The preview has read every event of the batches up to `sealed`, and `hits` are the events with a mention.
    """

    customer: str
    named: list[str]
    keys: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)
    own: list[str] = field(default_factory=list)
    begun: bool = False
    again: bool = False
    place: str = ""
    cursor: str | None = None
    others: dict[str, list[str]] = field(default_factory=dict)
    sealed: int = 0
    hits: list[int] = field(default_factory=list)

    @property
    def traces(self) -> Traces:
        return Traces(self.customer, self.keys, self.values, self.groups)


@dataclass
class Report:
    """What an erasure found, or has erased.

    `mentions` counts rows by the name of their place, and `examples` are other people's requests with a
    mention. `shared` counts the values that other customers have too, and keep. `waits` are requests that are
    still open. `incidents` are the open incidents that include one of the customer's requests. `id_is_a_word`
    means that the id could be an ordinary word, so it is left in sentences.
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

    @property
    def is_empty(self) -> bool:
        return not self.requests and not self.mentions


class Overtaken(Exception):
    """Another process has already taken this step, or a person has cancelled the erasure."""


class Work:
    """An erasure with its plan and report loaded, for one step."""

    def __init__(self, erasure: Erasure) -> None:
        self.erasure, self.agent = erasure, erasure.agent
        self.plan, self.report = Plan(**decrypt(erasure.encrypted)), Report(**erasure.report)

    def save(self, status: str | None = None) -> None:
        """Saves the step. Call it inside the step's transaction, so that `Overtaken` undoes the step."""
        erasure, status = self.erasure, status or self.erasure.status
        unchanged = Q(step=erasure.step)
        changes = {name: getattr(erasure, name) for name in ("confirmed", "started_by", "done", "total")}
        changes |= {"step": erasure.step + 1, "report": asdict(self.report)}
        if status in Erasure.OPEN:
            saved = erasure.advance(unchanged, status=status, encrypted=encrypt(asdict(self.plan)), **changes)
        else:
            saved = erasure.end(status, "", unchanged, encrypted="", **changes)
        if not saved:
            raise Overtaken
