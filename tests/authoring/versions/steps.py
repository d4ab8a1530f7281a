"""The steps of a review, as people take them."""

from rules_app.authoring.editor.rules import set_cell
from rules_app.models import Version
from tests.agents import rule_in, signed_in, words


def change(version, user, rule, column, text):
    entry = rule_in(version, rule)
    set_cell(version=version, user=user, entry_id=entry.pk, token=entry.token, column=column, text=text)


def step(name, version, user, **fields):
    """The page that follows."""
    fields = {"revision": Version.objects.get(pk=version.pk).revision} | fields
    return words(signed_in(user).post(version.url(name), fields, follow=True))


def status(version):
    return Version.objects.get(pk=version.pk).status


def release(version, author, reviewer):
    for name, user in (("submit", author), ("approve", reviewer), ("publish", author)):
        step(name, version, user)
    assert status(version) == "published"
