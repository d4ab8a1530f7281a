from django.urls import path

from . import views

urlpatterns = [
    path("providers/", views.providers, name="providers"),
    path("providers/new/", views.provider, name="new-provider"),
    path("providers/<int:provider_id>/", views.provider, name="provider"),
    path("providers/environment/test/", views.check_environment, name="test-environment-provider"),
    path("providers/<int:provider_id>/test/", views.check, name="test-provider"),
    path("providers/<int:provider_id>/up/", views.move_up, name="move-provider"),
    path("providers/<int:provider_id>/delete/", views.delete, name="delete-provider"),
]
