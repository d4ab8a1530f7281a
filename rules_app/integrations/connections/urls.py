from django.urls import path

from . import views

urlpatterns = [
    path("connections/", views.connections, name="connections"),
    path("connections/new/", views.connection, name="new-connection"),
    path("connections/<int:connection_id>/", views.connection, name="connection"),
    path("connections/<int:connection_id>/delete/", views.delete, name="delete-connection"),
]
