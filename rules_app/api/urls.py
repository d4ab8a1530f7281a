from django.urls import path

from . import draft_views, read_views, run_views, scan_views, views

urlpatterns = [
    path("turns", views.Turns.as_view(), name="api-turns"),
    path("decisions", views.Decisions.as_view(), name="api-decisions"),
    path("requests", views.Requests.as_view(), name="api-requests"),
    path("scans", scan_views.Scans.as_view(), name="api-scans"),
    path("scans/<uuid:scan_id>", scan_views.ScanRecord.as_view(), name="api-scan"),
    path("scans/<uuid:scan_id>/cancel", scan_views.CancelScan.as_view(), name="api-cancel-scan"),
    path("messages", views.Messages.as_view(), name="api-messages"),
    path("arguments", views.Arguments.as_view(), name="api-arguments"),
    path("updates", views.Updates.as_view(), name="api-updates"),
    path("requests/<uuid:request_id>", views.RequestRecord.as_view(), name="api-request"),
    path("requests/<uuid:request_id>/confirm", views.Confirm.as_view(), name="api-confirm"),
    path("requests/<uuid:request_id>/link", views.ConfirmationLink.as_view(), name="api-link"),
    path("requests/<uuid:request_id>/claim", views.Claim.as_view(), name="api-claim"),
    path("requests/<uuid:request_id>/executions", views.Executions.as_view(), name="api-executions"),
    path("runs", run_views.Runs.as_view(), name="api-runs"),
    path("runs/<uuid:run_id>", run_views.RunRecord.as_view(), name="api-run"),
    path("runs/<uuid:run_id>/stop", run_views.Stop.as_view(), name="api-stop-run"),
    path("rulebook", draft_views.Rulebook.as_view(), name="api-rulebook"),
    path("drafts", draft_views.Drafts.as_view(), name="api-drafts"),
    path("drafts/tools", draft_views.ToolDrafts.as_view(), name="api-tool-drafts"),
    path("versions", read_views.Versions.as_view(), name="api-versions"),
    path("versions/<int:number>", read_views.VersionRecord.as_view(), name="api-version"),
    path("trail/requests", read_views.TrailRequests.as_view(), name="api-trail"),
    path("trail/requests/<uuid:request_id>/events", read_views.TrailEvents.as_view(), name="api-events"),
    path("trail/changes", read_views.TrailChanges.as_view(), name="api-changes"),
]
