"""The sweep. Any call on a request expires it when due; this reaches those that nobody asks about."""

import logging
import time
from datetime import timedelta

from django.db import close_old_connections
from django.db.models import QuerySet
from django.utils import timezone

from rules_app.models import Request, StoredReply

from .states import holding

SWEEP_SECONDS = 5
REPLIES_KEPT = timedelta(days=7)

logger = logging.getLogger(__name__)


def expire(requests: QuerySet[Request]) -> None:
    for request_id in list(requests.filter(expires_at__lte=timezone.now()).values_list("pk", flat=True)):
        with holding(request_id):
            pass


def sweep() -> None:
    expire(Request.objects.all())
    if (old := StoredReply.objects.filter(started_at__lt=timezone.now() - REPLIES_KEPT)).exists():
        old.delete()


def sweep_forever() -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        try:
            close_old_connections()
            sweep()
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
