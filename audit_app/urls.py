from django.urls import include, path

from .incidents import views as incidents
from .sealing import views as sealing
from .search import changes
from .search import views as search
from .timeline import reconciliation
from .timeline import views as timeline

of_an_incident = [
    path("", incidents.incident_page, name="incident"),
    path("findings/", incidents.findings, name="incident-findings"),
    path("notes/", incidents.note, name="incident-note"),
    path("status/", incidents.status, name="incident-status"),
    path("remove/", incidents.remove, name="incident-remove"),
    path("report/", incidents.report, name="incident-report"),
    path("proof/", incidents.proof, name="incident-proof"),
    path("requests.<slug:ending>", incidents.export, name="incident-export"),
]
urlpatterns = [
    path("audit/", search.requests, name="audit"),
    path("audit/changes/", changes.page, name="changes"),
    path("audit/changes.<slug:ending>", changes.export_changes, name="export-changes"),
    path("audit/requests.<slug:ending>", search.export_requests, name="export-requests"),
    path("audit/saved/", search.save, name="save-search"),
    path("audit/totals/", search.totals, name="audit-totals"),
    path("audit/totals.<slug:ending>", search.export_totals, name="export-totals"),
    path("audit/requests/<uuid:request_id>/", timeline.request_page, name="audit-request"),
    path(
        "audit/requests/<uuid:request_id>/conversation/",
        timeline.conversation_page,
        name="audit-conversation",
    ),
    path("audit/reconciliation/", reconciliation.page, name="reconciliation"),
    path("audit/reconciliation.<slug:ending>", reconciliation.export, name="reconciliation-export"),
    path("audit/incidents/", incidents.incidents, name="incidents"),
    path("audit/incidents/gather/<slug:slug>/", incidents.gather, name="gather"),
    path("audit/incidents/<int:incident_id>/", include(of_an_incident)),
    path("audit/proof/", sealing.proof, name="proof"),
    path("audit/proof/verify/", sealing.verify, name="verify"),
    path("audit/proof/checkpoint/", sealing.checkpoint, name="checkpoint"),
    path("audit/proof/public-key/", sealing.public_key, name="public-key"),
    path("audit/proof/bundle/", sealing.bundle, name="bundle"),
    path("audit/requests/<uuid:request_id>/seal/", sealing.request_seal, name="request-seal"),
]
