from django.urls import include, path

from . import tool_views, views

_agent = [
    path("imports/<uuid:upload_id>/", views.preview, name="import"),
    path("tools/", tool_views.give_tools, name="import-tools"),
    path("tools/<uuid:upload_id>/", tool_views.pick_tools, name="pick-tools"),
]

urlpatterns = [
    path("new-agent/tools/", tool_views.new_agent_from_tools, name="new-agent-from-tools"),
    path("agents/<slug:slug>/", include(_agent)),
]
