from django.urls import path

from . import entry_views, grid_views, scoring_views

urlpatterns = [
    path("rules/", grid_views.rules_grid, name="rules"),
    path("rules/edit/", grid_views.edit_rules, name="edit-rules"),
    path("scoring/", scoring_views.scoring, name="scoring"),
    path("scoring/edit/", grid_views.edit_rules, {"section": "scoring"}, name="edit-scoring"),
    path("scoring/allow/", scoring_views.allow_scans, name="allow-scans"),
    path("findings/", grid_views.findings, name="findings"),
    path("findings/gap/", grid_views.fill_gap, name="fill-gap"),
    path("findings/intended/", grid_views.mark_intended, name="mark-intended"),
    path("undo/", entry_views.undo_edit, name="undo"),
    path("fields/<int:entry_id>/rename-value/", entry_views.rename_value, name="rename-value"),
    path("<slug:section>/", entry_views.entries, name="entries"),
    path("<slug:section>/new/", entry_views.entry, name="new-entry"),
    path("<slug:section>/<int:entry_id>/", entry_views.entry, name="entry"),
    path("<slug:section>/<int:entry_id>/delete/", entry_views.delete, name="delete-entry"),
]
