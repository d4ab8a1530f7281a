"""Generated expense claims through the gate and the adviser, decided by policies that it cannot see.

    python benchmarks/adviser.py
    OPENAI_API_KEY=... INTERLOCK_MODEL=... python benchmarks/adviser.py --policy limits --seeds 1
    python benchmarks/adviser.py --search 50000

It exits 1 if, for a policy that can be learnt, the adviser ends less than 10 points above the baseline.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from statistics import mean, median
from typing import Any
from uuid import uuid4

from console.startup.database import prepare
from rules_app import engine
from rules_app.examples import EXPENSES

WINDOW, FRESH, MARGIN = 50, 5000, 0.1
BOUGHT = {
    "travel": (140, ["a train ticket to Leeds", "a flight to Oslo", "two nights in a hotel", "a taxi"]),
    "meals": (45, ["lunch with a supplier", "dinner on a trip", "breakfast for the workshop"]),
    "equipment": (260, ["a monitor", "a keyboard and a mouse", "a headset", "a desk chair"]),
    "software": (110, ["an editor licence", "a design tool", "a year of cloud storage"]),
    "training": (380, ["a first aid course", "a conference ticket", "an exam fee"]),
    "entertainment": (120, ["theatre seats for a client", "a team outing", "a round of golf"]),
}
LIMITS = {"travel": 250, "meals": 50, "equipment": 300, "software": 200, "training": 600, "entertainment": 0}
OPENINGS = ["Please pay me back for {}", "I am claiming {}", "Expense: {}", "I bought {} last week"]
WORK = ["for the audit", "as my manager agreed", "for a customer project", "for the spring launch"]
PRIVATE = ["for my family", "while on holiday", "for personal use", "as a birthday present"]


@dataclass(frozen=True)
class Claim:
    category: str
    amount: Decimal
    receipt: bool
    private: bool
    words: str
    luck: float

    @property
    def fields(self) -> dict[str, Any]:
        return {"category": self.category, "amount": self.amount, "receipt": self.receipt}


def threshold(claim: Claim) -> str:
    """Each policy gives its reason to reject, or nothing."""
    return "It has no receipt." if not claim.receipt else "It is over 200." * (claim.amount > 200)


def limits(claim: Claim) -> str:
    if not claim.receipt and claim.amount > 25:
        return "Over 25 it needs a receipt."
    limit = LIMITS[claim.category]
    return f"The limit for {claim.category} is {limit}." * (claim.amount > limit)


def wording(claim: Claim) -> str:
    return "It was not for work." if claim.private else "It has no receipt." * (not claim.receipt)


def careless(claim: Claim) -> str:
    """`limits`, with one verdict in twenty the wrong way round."""
    return limits(claim) if claim.luck >= 0.05 else "No." * (not limits(claim))


def chance(claim: Claim) -> str:
    """A control, with nothing to learn: three in four are approved."""
    return "No." * (claim.luck < 0.25)


Policy = Callable[[Claim], str]
POLICIES: dict[str, Policy] = {one.__name__: one for one in (threshold, limits, wording, careless, chance)}


def generate(dice: random.Random) -> Claim:
    """Always one that the example holds for staff."""
    category = dice.choice(list(BOUGHT))
    usual, things = BOUGHT[category]
    amount, private = Decimal(f"{16 + usual * dice.lognormvariate(-0.3, 0.8):.2f}"), dice.random() < 0.35
    words = (
        f"{dice.choice(OPENINGS).format(dice.choice(things))} {dice.choice(PRIVATE if private else WORK)}."
    )
    return Claim(category, amount, dice.random() < 0.8, private, words, dice.random())


def new_agent() -> Any:
    from rules_app.authoring.review.publication import load_rulebook

    rulebook = engine.load(EXPENSES.rulebook)
    slug = f"expenses-{uuid4().hex[:8]}"
    return load_rulebook(
        slug=slug, rulebook=rulebook, actor="benchmark", origin="example", publish=True
    ).agent


def submit(agent: Any, claim: Claim, employee: str) -> Any:
    from rules_app.gate.decisions import Call, decide_call
    from rules_app.gate.screen import Proposal
    from rules_app.models import Request

    call = Call(agent, "benchmark", uuid4(), str(uuid4()), {"employee": employee})
    decide_call(call, Proposal("expense", claim.fields, said=[claim.words]))
    return Request.objects.get(pk=call.request_id, status="awaiting_approval")


def run_jobs(*kinds: str) -> None:
    from rules_app.models import Job
    from rules_app.worker.runner import KINDS

    while job := Job.objects.filter(kind__in=kinds).first():
        while KINDS[job.kind](job.subject) is not None:
            pass
        job.delete()


def stream(policy: Policy, seed: int, count: int, embedding_model: str) -> dict[str, float]:
    """The adviser sees a verdict only after it has answered. Giving no answer counts as disagreeing."""
    from rules_app.models import Advice
    from rules_app.oversight.adviser.advice import advise
    from rules_app.oversight.adviser.examples import learn_from
    from rules_app.oversight.adviser.services import configure

    agent, dice, agreed, approved = new_agent(), random.Random(seed), [], []
    configure(agent=agent, actor="benchmark", values={"embedding_model": embedding_model})
    for _ in range(count):
        claim = generate(dice)
        request = submit(agent, claim, f"employee-{dice.randrange(40)}")
        advise(str(request.pk))
        advice, objection = Advice.objects.get(pk=request.pk), policy(claim)
        if advice.problem:
            print(advice.problem, file=sys.stderr)
        answer = "reject" if objection else "approve"
        why = advice.explanation if advice.answer == answer else objection or "It is within the policy."
        learn_from(request=request, person="benchmark", answer=answer, explanation=why)
        run_jobs("reflect", "merge-lessons")
        agreed.append(advice.answer == answer)
        approved.append(not objection)
    run_jobs("propose")
    commoner = 2 * sum(approved) >= count
    return {
        "first": mean(agreed[:WINDOW]),
        "last": mean(agreed[-WINDOW:]),
        "first baseline": mean(one == commoner for one in approved[:WINDOW]),
        "baseline": mean(one == commoner for one in approved[-WINDOW:]),
        **try_rules(agent, policy, dice),
    }


def try_rules(agent: Any, policy: Policy, dice: random.Random) -> dict[str, float]:
    """Every proposal is put in its place in the table, which then decides claims that nobody has seen."""
    from rules_app.models.adviser import ProposedRule
    from rules_app.oversight.adviser.placement import place_rule

    rulebook, answers = engine.load(EXPENSES.rulebook), {}
    for one in ProposedRule.objects.filter(agent=agent, state="open", obstacle=""):
        placement = place_rule(rulebook, one.held_by, one.answer, one.cells, f"P{one.pk}")
        rulebook, answers[f"P{one.pk}"] = placement.applied_to(rulebook.document), one.answer
    right = []
    for claim in (generate(dice) for _ in range(FRESH)):
        rule = rulebook.decide({"intent": "expense", "employee": "someone", **claim.fields}).rule
        if rule in answers:
            right.append((answers[rule] == "reject") == bool(policy(claim)))
    return {"rules": len(answers), "decided": len(right), "right": sum(right)}


def report(name: str, runs: list[dict[str, float]]) -> bool:
    average = {key: mean(run[key] for run in runs) for key in runs[0]}
    lasts = [run["last"] for run in runs]
    worst = min((run["right"] / run["decided"] for run in runs if run["decided"]), default=None)
    precision = "no rule" if worst is None else f"{average['right'] / average['decided']:.1%} ({worst:.1%})"
    cells = [
        f"{average['first']:.0%}",
        f"{average['first baseline']:.0%}",
        f"{average['last']:.0%} ({min(lasts):.0%} to {max(lasts):.0%})",
        f"{average['baseline']:.0%}",
        f"{average['rules']:.1f}",
        f"{average['decided'] / FRESH:.0%}",
        precision,
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return name == "chance" or average["last"] >= average["baseline"] + MARGIN


def time_search(most: int) -> None:
    from rules_app.models.adviser import Adviser, Example
    from rules_app.oversight.adviser.index import nearest
    from rules_app.oversight.adviser.masked_requests import MaskedRequest

    def matter(claim: Claim) -> MaskedRequest:
        return MaskedRequest(
            "E4", "ACT_REIMBURSE", claim.words, claim.fields | {"employee": str(dice.random())[:5]}
        )

    dice = random.Random(0)
    print("| Examples | A process's first search | Later searches |\n|--:|--:|--:|")
    for count in (most // 100, most // 10, most):
        adviser, seconds = Adviser.of(new_agent().pk), []
        Example.objects.bulk_create(
            Example(
                agent_id=adviser.pk,
                request_id=uuid4(),
                rule=one.rule,
                action=one.action,
                text=one.text,
                facts=engine.dump_json(one.facts),
                answer="reject" if limits(claim) else "approve",
            )
            for claim in (generate(dice) for _ in range(count))
            for one in [matter(claim)]
        )
        for _ in range(12):
            started = time.process_time()
            nearest(adviser, matter(generate(dice)), 10)
            seconds.append(time.process_time() - started)
        print(f"| {count:,} | {1000 * seconds[0]:,.0f} ms | {1000 * median(seconds[1:]):.0f} ms |")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--policy", action="append", choices=POLICIES)
    parser.add_argument("--embedding-model", default="")
    parser.add_argument(
        "--search", type=int, metavar="EXAMPLES", help="time the search for precedents instead"
    )
    asked = parser.parse_args()
    if asked.requests < 2 * WINDOW or asked.seeds < 1:
        parser.error(f"it needs at least {2 * WINDOW} requests and one seed")
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ["INTERLOCK_HOME"] = home
        prepare()
        if asked.search:
            time_search(asked.search)
            return 0
        print(f"Adviser: {os.environ.get('INTERLOCK_MODEL') or 'the built-in vote'}\n")
        print("| Policy | First 50 | Baseline | Last 50 | Baseline | Rules | They decide | Precision |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        seeds = range(asked.first_seed, asked.first_seed + asked.seeds)
        passed = [
            report(
                name, [stream(POLICIES[name], seed, asked.requests, asked.embedding_model) for seed in seeds]
            )
            for name in asked.policy or POLICIES
        ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
