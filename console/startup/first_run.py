"""What `serve` sets up: a first administrator, and on request the examples with their demo shops."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX

from console.accounts.services import create_user
from console.models import User

from .database import one_at_a_time

ADMINISTRATOR = "admin"


def set_up(*, actor: str, examples: bool, demo: bool = False) -> str | None:
    """Set up whatever is missing. Returns the first administrator's password, if it was just created."""
    with one_at_a_time():
        if examples:
            from .examples import open_examples

            open_examples(actor)
        if demo:
            from .examples import open_demo

            open_demo(actor)
        # This comes last, so that a failure above cannot lose a password before it is shown.
        # The demo's staff have no password, and do not count as users.
        if not User.objects.exclude(is_active=False, password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
            return create_user(actor=actor, username=ADMINISTRATOR, is_superuser=True)
    return None
