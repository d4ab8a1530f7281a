from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from .middleware import AGENT_API
from .operating import views as operating

urlpatterns = [
    path(f"{AGENT_API}<slug:slug>/", include("rules_app.api.urls")),
    path("healthz", operating.healthz, name="healthz"),
    path("metrics", operating.metrics, name="metrics"),
    path("status/", operating.status, name="status"),
    path("api/v1/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("", include("console.accounts.urls")),
    path("", include("rules_app.urls")),
    path("", include("audit_app.urls")),
]

handler400 = "console.errors.bad_request"
handler403 = "console.errors.forbidden"
handler404 = "console.errors.not_found"
handler500 = "console.errors.server_error"
