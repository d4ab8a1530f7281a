from django.urls import include, path

from . import views

_agent = [
    path("", views.versions, name="agent"),
    path("settings/", views.agent_settings, name="agent-settings"),
]

urlpatterns = [
    path("", views.home, name="home"),
    path("new-agent/", views.new_agent, name="new-agent"),
    path("agents/<slug:slug>/", include(_agent)),
]
