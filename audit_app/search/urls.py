from django.urls import path

from . import totals_views, views

urlpatterns = [
    path("audit/", views.requests, name="audit"),
    path("audit/changes/", views.changes, name="changes"),
    path("audit/changes.<slug:ending>", views.export_changes, name="export-changes"),
    path("audit/requests.<slug:ending>", totals_views.export_requests, name="export-requests"),
    path("audit/totals/", totals_views.totals, name="audit-totals"),
    path("audit/totals.<slug:ending>", totals_views.export_totals, name="export-totals"),
    path("audit/requests/<uuid:request_id>/who-else/", totals_views.who_else, name="who-else"),
]
