from django.urls import path

from . import views

urlpatterns = [
    path("", views.start, name="start-contest"),
    path("<int:contest_id>/", views.contest, name="contest"),
]
