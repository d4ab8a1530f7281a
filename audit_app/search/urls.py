from django.urls import path

from . import views

urlpatterns = [
    path("audit/", views.requests, name="audit"),
    path("audit/changes/", views.changes, name="changes"),
    path("audit/changes.<slug:ending>", views.export_changes, name="export-changes"),
    path("audit/requests.<slug:ending>", views.export_requests, name="export-requests"),
    path("audit/totals/", views.totals, name="audit-totals"),
    path("audit/totals.<slug:ending>", views.export_totals, name="export-totals"),
    path("audit/requests/<uuid:request_id>/who-else/", views.who_else, name="who-else"),
]
