"""An erasure's report in words, for its page and its command."""

from django.template.defaultfilters import capfirst

from audit_app.display.plurals import counted
from rules_app.models import Erasure, Version

from .plans import Report

_ADVICE = {
    Version.Status.PUBLISHED: "The rules and scenarios of a published version never change.",
    Version.Status.DISCARDED: "A discarded version is kept as it was.",
}


def counts_of(erasure: Erasure) -> list[tuple[str, int]]:
    report = Report(**erasure.report)
    mentions = [(f"Mentions in {name}", count) for name, count in report.mentions.items()]
    own = [("Their requests, with all that was said and read", report.requests)] if report.requests else []
    return own + mentions


def cautions_of(erasure: Erasure) -> list[str]:
    report, before = Report(**erasure.report), erasure.awaits_confirmation
    lines = []
    if report.holds and before:
        holds = counted(report.holds, "request")
        lines.append(f"{holds} waiting to be confirmed, approved or run will expire.")
    if before:
        lines += [
            f"Incident {number} is open and holds a request of theirs. It will lose that timeline and amount."
            for number in report.incidents
        ]
    if report.waits:
        lines.append(
            f"{counted(len(report.waits), 'request')} cannot be erased while open. "
            "The erasure ends by itself once each is finished or its unknown outcome is settled."
        )
    if report.limits_until:
        lines.append(
            "Their recent actions count towards limits. So that none is reset, rules that read their history "
            f"cannot run for them until the end of {report.limits_until}."
        )
    if report.shared:
        lines.append(
            f"{counted(report.shared, 'value')} of theirs also belong{'s' * (report.shared == 1)} "
            "to other customers, whose records keep it. "
            "To erase one there too, start again and give it as another value."
        )
    if report.id_is_a_word:
        lines.append(
            "Their id could be an ordinary word, so sentences keep it unless they call it an id. "
            "To erase it there too, start again and give it as another value."
        )
    for status in dict.fromkeys(status for _, status in report.versions):
        numbers = [str(number) for number, each in report.versions if each == status]
        which = f"version {numbers[0]} holds" if len(numbers) == 1 else f"versions {', '.join(numbers)} hold"
        advice = _ADVICE.get(Version.Status(status), "Edit it out of the draft, then erase again.")
        lines.append(f"{capfirst(which)} a value of theirs, in a scenario, example or rule. {advice}")
    return lines
