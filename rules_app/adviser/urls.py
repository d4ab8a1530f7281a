from django.urls import path

from . import advice_views

urlpatterns = [
    path("requests/<uuid:request_id>/advice/", advice_views.advice, name="advice"),
]
