from django.urls import path

from . import views

urlpatterns = [
    path("audit/proof/", views.proof, name="proof"),
    path("audit/proof/verify/", views.verify, name="verify"),
    path("audit/proof/checkpoint/", views.checkpoint, name="checkpoint"),
    path("audit/proof/public-key/", views.public_key, name="public-key"),
    path("audit/proof/bundle/", views.bundle, name="bundle"),
    path("audit/requests/<uuid:request_id>/seal/", views.request_seal, name="request-seal"),
]
