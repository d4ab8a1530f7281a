import re
from copy import copy, deepcopy
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.urls import reverse

from console.models import Submission, User
from console.server import submissions
from rules_app.examples import REFUND_DESK
from rules_app.integrations.keys.services import find_key
from rules_app.models import Comment
from rules_app.models.webhooks import Webhook
from tests.agents import at_once, database_dump, document_of, person, signed_in, words
from tests.open_forms import OpenForm

KEYS = reverse("keys", args=["desk"])


@pytest.fixture
def boss(desk):
    return signed_in(person("boss", is_superuser=True))


def secret_on(response):
    return re.search('<pre id="secret">(.*?)</pre>', response.text)[1]


def twin(form):
    """The same form in the same browser, which has not yet had the first answer."""
    other = copy(form)
    other.client = type(form.client)()
    other.client.cookies = deepcopy(form.client.cookies)
    return other


def minutes_pass():
    Submission.objects.update(at=F("at") - timedelta(minutes=5))


def new_draft(client, desk):
    return OpenForm(client, desk.live.url("rules"), desk.live.url("copy"))


def test_a_double_click_makes_one_draft_and_opening_the_page_again_makes_another(boss, desk):
    form = new_draft(boss, desk)
    assert form.send().url == form.send().url
    assert desk.versions.count() == 2
    new_draft(boss, desk).send()
    assert desk.versions.count() == 3


@pytest.mark.django_db(transaction=True)
def test_the_same_form_sent_four_times_at_once_is_acted_on_once(boss, desk):
    for form, read in (
        (new_draft(boss, desk), lambda response: response.url),
        (OpenForm(boss, KEYS, "scope").fill(name="app"), secret_on),
    ):
        assert len(set(at_once(4, lambda _, form=form, read=read: read(twin(form).send())))) == 1
    assert (desk.versions.count(), desk.keys.count()) == (2, 1)


def test_a_double_click_makes_one_invariant_and_one_comment(boss, draft):
    before = len(document_of(draft)["invariants"])
    form = OpenForm(boss, draft.url("new-entry", "invariants"), "kind").fill(name="No", never="ACT_REFUND")
    twin(form).send()
    assert "Saved invariant No. That form was sent twice" in words(form.send(follow=True))
    assert len(document_of(draft)["invariants"]) == before + 1
    form = OpenForm(boss, draft.url("review"), draft.url("comment"))
    for text in ("One", "One", "Two"):
        form.fill(text=text).send()
    assert [comment.text for comment in Comment.objects.order_by("pk")] == ["One", "Two"]


def test_an_upload_is_a_repeat_only_if_its_file_is_the_same(boss):
    form, text = OpenForm(boss, reverse("agent", args=["desk"]), "base"), REFUND_DESK.rulebook.read_bytes()
    files = [SimpleUploadedFile("rules.yaml", content) for content in (text, text, text + b"\n")]
    first, repeat, other = (form.fill(file=file).send().url for file in files)
    assert first == repeat != other


@pytest.mark.parametrize("what", ["key", "webhook", "new secret", "user", "password"])
def test_a_secret_is_made_once_shown_to_a_double_click_and_not_to_a_later_reload(boss, desk, author, what):
    def webhook():
        return OpenForm(boss, reverse("new-webhook"), "url").fill(name="Ops", url="https://ops.example.com/")

    def new_secret():
        webhook().send()
        hook = [Webhook.objects.get().pk]
        return OpenForm(boss, reverse("webhook", args=hook), reverse("replace-webhook-secret", args=hook))

    form = {
        "key": lambda: OpenForm(boss, KEYS, "scope").fill(name="app"),
        "webhook": webhook,
        "new secret": new_secret,
        "user": lambda: OpenForm(boss, reverse("users"), "username").fill(username="cy"),
        "password": lambda: OpenForm(
            boss, reverse("user", args=[author.pk]), reverse("reset-password", args=[author.pk])
        ),
    }[what]()
    secret, stored = secret_on(form.send()), database_dump()
    assert secret not in stored and form.values["csrfmiddlewaretoken"][0] not in stored
    repeat = form.send()
    assert secret_on(repeat) == secret and "no-store" in repeat["Cache-Control"]
    assert database_dump() == stored
    minutes_pass()
    stored, reloaded = database_dump(), form.send(follow=True)
    assert "Its secret is not shown again" in words(reloaded) and secret not in reloaded.text
    assert database_dump() == stored


def test_a_second_key_of_the_same_name_is_made_from_the_page_that_shows_the_first(boss):
    form = OpenForm(boss, KEYS, "scope").fill(name="app")
    first = form.send()
    second = form.shown_again(first).fill(name="app").send()
    assert find_key(secret_on(first)).pk != find_key(secret_on(second)).pk


def test_a_double_click_on_resetting_ones_own_password_still_shows_it(boss):
    me = [User.objects.get(username="boss").pk]
    form = OpenForm(boss, reverse("user", args=me), reverse("reset-password", args=me))
    twin(form).send()
    password = secret_on(form.send())
    assert User.objects.get(username="boss").check_password(password)


def test_a_secret_is_not_shown_after_signing_out(boss):
    form = OpenForm(boss, KEYS, "scope").fill(name="app")
    secret, second_click = secret_on(form.send()), twin(form)
    boss.post(reverse("sign-out"))
    for one in (form, second_click):
        assert secret not in one.send(follow=True).text


def test_a_form_that_was_refused_can_be_sent_again(boss, draft, author):
    rex = signed_in(person("rex", draft.agent, "reviewer"))
    submit = OpenForm(boss, draft.url("review"), draft.url("submit"))
    submit.send()
    approve = OpenForm(rex, draft.url("review"), draft.url("approve"))
    rex.post(draft.url("send-back"), {"text": "Wait"})
    assert "cannot be done" in words(approve.send(follow=True))
    OpenForm(boss, draft.url("review"), draft.url("submit")).send()
    assert "You approved" in words(approve.send(follow=True))


def test_a_repeat_of_a_form_that_never_ended_does_nothing_and_says_so(boss, desk, monkeypatch):
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0.1)
    form = new_draft(boss, desk)
    form.send()
    Submission.objects.update(answer="")
    assert "the first is still being handled" in words(form.send())
    assert desk.versions.count() == 2


def test_forms_are_forgotten_after_a_day(boss, desk):
    new_draft(boss, desk).send()
    Submission.objects.update(at=F("at") - timedelta(hours=25))
    new_draft(boss, desk).send()
    assert Submission.objects.count() == 1
