from django.urls import path

from . import views

urlpatterns = [
    path("evaluations/", views.evaluations, name="evaluations"),
    path("evaluations/<int:evaluation_id>/", views.evaluation, name="evaluation"),
    path("evaluations/<int:evaluation_id>/cancel/", views.cancel, name="cancel-evaluation"),
    path("evaluations/misses/<int:message_id>/learn/", views.learn, name="learn"),
]
