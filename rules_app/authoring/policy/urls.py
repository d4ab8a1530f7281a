from django.urls import path

from . import clause_views, views
from .drafting import views as drafting

urlpatterns = [
    path("", views.open_version, name="version"),
    path("text/", views.as_text, name="as-text"),
    path("policy/", views.policy, name="policy"),
    path("policy/document/", views.document, name="policy-document"),
    path("policy/paste/", clause_views.paste, name="paste-policy"),
    path("policy/new/", clause_views.clause, name="new-clause"),
    path("policy/<int:clause_id>/", clause_views.clause, name="clause"),
    path("policy/<int:clause_id>/confirm/", clause_views.confirm, name="confirm-clause"),
    path("policy/<int:clause_id>/delete/", clause_views.delete, name="delete-clause"),
    path("policy/drafting/", drafting.start, name="draft-rules"),
    path("policy/drafting/<int:drafting_id>/", drafting.drafting, name="drafting"),
    path("policy/drafting/<int:drafting_id>/cancel/", drafting.cancel, name="cancel-drafting"),
    path("policy/proposals/<int:proposed_id>/", drafting.settle, name="settle-proposal"),
]
