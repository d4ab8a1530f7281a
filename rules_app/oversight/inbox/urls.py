from django.urls import include, path

from . import followup_views, request_views, views

_agent = [
    path("inbox/", views.agent_inbox, name="agent-inbox"),
    path("inbox/<uuid:request_id>/", views.inbox_request, name="inbox-request"),
    path("inbox/<uuid:request_id>/standing/", views.standing, name="inbox-standing"),
    path("inbox/<uuid:request_id>/facts/", views.live_facts, name="inbox-facts"),
    path("unknown/", followup_views.unknown_outcomes, name="unknown-outcomes"),
    path("unknown/<uuid:request_id>/settle/", followup_views.settle_outcome, name="settle"),
    path("handed-off/", followup_views.handed_off, name="handed-off"),
    path("handed-off/<slug:conversation_id>/return/", followup_views.return_to_agent, name="give-back"),
]

urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/email/", views.mail_setting, name="inbox-email"),
    path("agents/<slug:slug>/", include(_agent)),
    path("my-requests/", request_views.my_requests, name="my-requests"),
    path("my-requests/new/<slug:slug>/", request_views.new_request, name="new-request"),
    path("my-requests/<uuid:request_id>/", request_views.my_request, name="my-request"),
]
