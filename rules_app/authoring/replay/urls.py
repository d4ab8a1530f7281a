from django.urls import include, path

from . import backtest_views, views

_version = [
    path("backtest/", backtest_views.backtest, name="backtest"),
    path("backtest/start/", backtest_views.start, name="start-backtest"),
    path("backtest/<int:backtest_id>/", backtest_views.backtest, name="one-backtest"),
    path("backtest/<int:backtest_id>/cancel/", backtest_views.cancel, name="cancel-backtest"),
]

urlpatterns = [
    path("requests/<uuid:request_id>/replay/", views.replay_page, name="replay"),
    path("requests/<uuid:request_id>/replay/panel/", views.panel, name="replay-panel"),
    path("requests/<uuid:request_id>/origin/", views.origin, name="rule-origin"),
    path("incidents/<int:incident_id>/replay/", views.incident_replay, name="incident-replay"),
    path("v/<int:number>/", include(_version)),
]
