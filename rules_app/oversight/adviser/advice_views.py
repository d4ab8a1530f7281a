from collections import Counter
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from rules_app.models import Agent, Job, Request
from rules_app.models.adviser import Advice
from rules_app.store.access import PageRequest, agent_page


@agent_page()
def advice(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    """A fragment that polls while the advice is pending. Its `data-` attributes hold the recommendation."""
    held = get_object_or_404(Request, pk=request_id, agent=agent)
    # The job is looked for first: it is deleted only after its advice is stored.
    coming = Job.objects.filter(kind="advise", subject=str(held.pk), due_at__isnull=False).exists()
    given = Advice.objects.filter(pk=held.pk).exclude(state=Advice.State.PENDING).first()
    precedents = list(given.precedents.select_related("example")) if given else []
    context = {
        "held": held,
        "advice": given,
        "pending": not given and coming and held.status == Request.Status.AWAITING_APPROVAL,
        "precedents": precedents,
        "tally": Counter(one.answer for one in precedents),
        "lessons": given and list(given.lessons.order_by("pk")),
    }
    return render(request, "oversight/adviser/advice.html", context)
