from django.urls import path

from . import memory_views, views

urlpatterns = [
    path("requests/<uuid:request_id>/advice/", views.advice, name="advice"),
    path("adviser/", views.overview, name="adviser"),
    path("adviser/settings/", views.adviser_settings, name="adviser-settings"),
    path("adviser/proposals/<int:proposal_id>/accept/", views.accept, name="accept-proposal"),
    path("adviser/proposals/<int:proposal_id>/dismiss/", views.dismiss, name="dismiss-proposal"),
    path("adviser/lessons/", memory_views.lessons, name="lessons"),
    path("adviser/lessons/<int:lesson_id>/", memory_views.lesson, name="lesson"),
    path("adviser/lessons/<int:lesson_id>/retire/", memory_views.retire_lesson, name="retire-lesson"),
    path("adviser/examples/", memory_views.examples, name="examples"),
    path("adviser/examples/<int:example_id>/", memory_views.example, name="example"),
    path("adviser/examples/<int:example_id>/retire/", memory_views.retire_example, name="retire-example"),
    path("adviser/examples/<int:example_id>/reflect/", memory_views.reflect, name="reflect"),
]
