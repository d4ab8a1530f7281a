from django.urls import path

from . import reconciliation_views as reconciliation
from . import views

urlpatterns = [
    path("audit/requests/<uuid:request_id>/", views.request_page, name="audit-request"),
    path(
        "audit/requests/<uuid:request_id>/conversation/", views.conversation_page, name="audit-conversation"
    ),
    path("audit/reconciliation/", reconciliation.page, name="reconciliation"),
    path("audit/reconciliation.<slug:ending>", reconciliation.export, name="reconciliation-export"),
]
