from django.urls import reverse

from rules_app.models import Trial
from tests.agents import signed_in, words
from tests.authoring.rollout.test_canaries import LIMITS
from tests.authoring.versions.steps import step
from tests.open_forms import OpenForm


def test_an_open_form_does_not_raise_a_share_that_a_colleague_has_lowered(draft, author, reviewer):
    step("submit", draft, author), step("approve", draft, reviewer)
    step("start-canary", draft, author, **LIMITS)
    url = reverse("rollout", args=["desk"])
    first, second, third = (OpenForm(signed_in(author), url, "share").fill(step="adjust") for _ in range(3))
    first.fill(share=5).send()
    second.fill(most_failures=1).send()
    assert "Yours 80 Theirs, saved meanwhile 5" in words(third.fill(share=80).send())
    assert Trial.objects.values_list("share", "most_failures").get() == (5, 1)
