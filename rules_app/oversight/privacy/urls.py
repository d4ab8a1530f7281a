from django.urls import path

from . import views

urlpatterns = [
    path("agents/<slug:slug>/privacy/", views.privacy, name="privacy"),
    path("agents/<slug:slug>/privacy/retention/", views.retention, name="retention"),
    path("agents/<slug:slug>/privacy/<uuid:group>/", views.erasure, name="erasure"),
]
