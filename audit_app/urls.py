from django.urls import path

from . import views

urlpatterns = [
    path("audit/", views.requests, name="audit"),
    path("audit/requests/<uuid:request_id>/", views.request_page, name="audit-request"),
    path("audit/changes/", views.changes, name="changes"),
]
