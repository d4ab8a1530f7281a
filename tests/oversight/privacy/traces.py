"""Erasing a customer as the page does, and looking for what is left."""

import re
from datetime import timedelta

from django.utils import timezone

from audit_app.sealing.batches import seal_events
from audit_app.sealing.verification import verify_record
from audit_app.search.indexer import index_some
from rules_app.models import Erasure
from rules_app.models.encryption import decrypt
from rules_app.oversight.privacy import erasures
from tests.agents import database_dump, run_jobs


def look(agent, customer, *named):
    group = erasures.look_for(actor="root", agents=[agent], customer=customer, named=named)
    run_jobs()
    return Erasure.objects.get(group=group)


def erase(agent, customer, *named):
    found = Erasure.objects.filter(pk=look(agent, customer, *named).pk)
    erasures.confirm(actor="root", erasures=found)
    run_jobs()
    index_some()
    return found.get()


def everything():
    """The whole database in lower case, with whatever is encrypted in any column decrypted."""
    return re.sub(r"gAAAAA[\w=-]{60,}", lambda found: repr(decrypt(found[0])), database_dump()).lower()


def verifies():
    seal_events()
    return verify_record(actor="tests").problems == 0


def days_pass(monkeypatch, days):
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(days=days))
