from django.urls import include, path

from . import shadow_views, views

_version = [
    path("shadow/", shadow_views.start, name="start-shadow"),
    path("canary/", views.start_canary, name="start-canary"),
]

urlpatterns = [
    path("rollout/", views.rollout, name="rollout"),
    path("rollout/pause/", views.pause, name="pause"),
    path("rollout/pause/<int:pause_id>/resume/", views.resume, name="resume"),
    path("rollout/canary/<int:trial_id>/", views.steer_canary, name="steer-canary"),
    path("rollout/canary/<int:trial_id>/figures/", views.canary_figures, name="canary-figures"),
    path("rollout/shadow/<int:trial_id>/", shadow_views.shadow, name="shadow"),
    path("rollout/shadow/<int:trial_id>/stop/", shadow_views.stop, name="stop-shadow"),
    path("rollout/shadow/<int:trial_id>/mark/", shadow_views.mark, name="mark-shadow"),
    path("rollout/shadow/<int:trial_id>/review/", shadow_views.review_day, name="review-day"),
    path("v/<int:number>/", include(_version)),
]
