from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from .operations import views as operating
from .server.middleware import AGENT_API

urlpatterns = [
    path(f"{AGENT_API}<slug:slug>/", include("rules_app.api.urls")),
    path("healthz", operating.healthz, name="healthz"),
    path("metrics", operating.metrics, name="metrics"),
    path("status/", operating.status, name="status"),
    path("status/email/", operating.check_email, name="test-email"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("", include("console.accounts.urls")),
    path("", include("rules_app.urls")),
    path("", include("audit_app.urls")),
]

handler400 = "console.server.errors.bad_request"
handler403 = "console.server.errors.forbidden"
handler404 = "console.server.errors.not_found"
handler500 = "console.server.errors.server_error"
