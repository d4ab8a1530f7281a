from django.urls import include, path

urlpatterns = [
    path("", include("audit_app.search.urls")),
    path("", include("audit_app.timeline.urls")),
    path("", include("audit_app.incidents.urls")),
    path("", include("audit_app.sealing.urls")),
]
