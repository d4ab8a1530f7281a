"""Mounts each area's routes under the site, an agent or a version."""

from django.urls import URLPattern, URLResolver, include, path

from .oversight.dashboard import dashboard

_version = [
    path("", include("rules_app.authoring.simulator.urls")),
    path("", include("rules_app.authoring.evaluations.urls")),
    path("", include("rules_app.authoring.review.urls")),
    path("", include("rules_app.authoring.versions.urls")),
    # The editor comes last, because its `<slug:section>/` routes match any other page's name too.
    path("", include("rules_app.authoring.editor.urls")),
]

_agent: list[URLPattern | URLResolver] = [
    path("dashboard/", dashboard, name="dashboard"),
    path("", include("rules_app.integrations.keys.urls")),
    path("", include("rules_app.authoring.grid.urls")),
    path("", include("rules_app.authoring.replay.urls")),
    path("", include("rules_app.authoring.rollout.urls")),
    path("", include("rules_app.oversight.adviser.urls")),
    path("", include("rules_app.assistants.browser.urls")),
    path("", include("rules_app.assistants.runs.urls")),
    path("scans/<uuid:scan_id>/compare/", include("rules_app.assistants.comparisons.urls")),
    path("scans/", include("rules_app.assistants.scans.urls")),
    path("v/<int:number>/", include(_version)),
]

urlpatterns = [
    path("", include("rules_app.authoring.agents.urls")),
    path("", include("rules_app.authoring.imports.urls")),
    path("agents/<slug:slug>/", include(_agent)),
    path("", include("rules_app.oversight.inbox.urls")),
    path("", include("rules_app.oversight.privacy.urls")),
    path("", include("rules_app.integrations.webhooks.urls")),
    path("", include("rules_app.integrations.providers.urls")),
    path("", include("rules_app.integrations.connections.urls")),
]
