from django.urls import include, path

from .search import views

urlpatterns = [
    path("audit/", views.requests, name="audit"),
    path("audit/changes/", views.changes, name="changes"),
    path("audit/changes.<slug:ending>", views.export_changes, name="export-changes"),
    *(path("", include(f"audit_app.{part}.urls")) for part in ("index", "timeline", "incidents", "sealing")),
]
