from django.urls import path

from . import views

urlpatterns = [
    path("webhooks/", views.webhooks, name="webhooks"),
    path("webhooks/new/", views.webhook, name="new-webhook"),
    path("webhooks/<int:webhook_id>/", views.webhook, name="webhook"),
    path("webhooks/<int:webhook_id>/secret/", views.replace_secret, name="replace-webhook-secret"),
    path("webhooks/<int:webhook_id>/test/", views.send_test, name="test-webhook"),
    path("webhooks/<int:webhook_id>/<uuid:delivery_id>/again/", views.send_again, name="send-again"),
    path("webhooks/<int:webhook_id>/delete/", views.delete, name="delete-webhook"),
]
