"""Serves the bare view that `BARE_VIEW` names. With `DATABASE_URL`, only its database is changed."""

import os
import runpy
from unittest.mock import patch

import dj_database_url
from django.conf import LazySettings

urlpatterns = []


def application():
    configure = LazySettings.configure

    def with_our_database(settings, **options):
        if url := os.environ.get("DATABASE_URL"):
            options["DATABASES"] = {"default": dj_database_url.parse(url, conn_max_age=None)}
        configure(settings, **options | {"ROOT_URLCONF": __name__})

    with patch.object(LazySettings, "configure", with_our_database):
        view = runpy.run_path(os.environ["BARE_VIEW"])
    urlpatterns.extend(view["urlpatterns"])
    return view["application"]
