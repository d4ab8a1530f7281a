from django.urls import path

from . import totals_views

urlpatterns = [
    path("audit/requests.<slug:ending>", totals_views.export_requests, name="export-requests"),
    path("audit/totals/", totals_views.totals, name="audit-totals"),
    path("audit/totals.<slug:ending>", totals_views.export_totals, name="export-totals"),
    path("audit/requests/<uuid:request_id>/who-else/", totals_views.who_else, name="who-else"),
]
