from django.urls import include, path

from . import views

one = [
    path("", views.incident_page, name="incident"),
    path("findings/", views.findings, name="incident-findings"),
    path("notes/", views.note, name="incident-note"),
    path("status/", views.status, name="incident-status"),
    path("remove/", views.remove, name="incident-remove"),
    path("report/", views.report, name="incident-report"),
    path("proof/", views.proof, name="incident-proof"),
    path("requests.<slug:ending>", views.export, name="incident-export"),
]
urlpatterns = [
    path("audit/incidents/", views.incidents, name="incidents"),
    path("audit/incidents/gather/<slug:slug>/", views.gather, name="gather"),
    path("audit/incidents/<int:incident_id>/", include(one)),
]
