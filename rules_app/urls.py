from django.urls import URLPattern, URLResolver, include, path

from .authoring.agents import views as agent_views
from .authoring.editor import entry_views, finding_views, grid_views, scoring_views
from .authoring.evaluations import views as evaluations
from .authoring.grid.views import recorded_grid
from .authoring.imports import tool_views
from .authoring.imports import views as import_views
from .authoring.replay import backtest_views
from .authoring.replay import views as replay
from .authoring.review import views as review_views
from .authoring.rollout import shadow_views
from .authoring.rollout import views as rollout_views
from .authoring.simulator import chat_views, matrix_views
from .authoring.simulator import views as simulator
from .authoring.versions import views as version_views
from .integrations.connections import views as connections
from .integrations.keys import views as keys
from .integrations.providers import views as providers
from .oversight.dashboard import dashboard
from .oversight.inbox import followup_views as staff

_version = [
    path("rules/", grid_views.rules_grid, name="rules"),
    path("rules/edit/", grid_views.edit_rules, name="edit-rules"),
    path("scoring/", scoring_views.scoring, name="scoring"),
    path("scoring/edit/", grid_views.edit_rules, {"section": "scoring"}, name="edit-scoring"),
    path("scoring/allow/", scoring_views.allow_scans, name="allow-scans"),
    path("findings/", finding_views.findings, name="findings"),
    path("findings/gap/", finding_views.fill_gap, name="fill-gap"),
    path("findings/intended/", finding_views.mark_intended, name="mark-intended"),
    path("simulator/", simulator.simulator, name="simulator"),
    path("simulator/save/", simulator.save, name="save-scenario"),
    path("simulator/expression/", simulator.try_expression, name="try-expression"),
    path("chat/", chat_views.chat, name="chat"),
    path("chat/send/", chat_views.send, name="chat-send"),
    path("chat/save/", chat_views.save, name="chat-save"),
    path("evaluations/", evaluations.evaluations, name="evaluations"),
    path("evaluations/<int:evaluation_id>/", evaluations.evaluation, name="evaluation"),
    path("evaluations/<int:evaluation_id>/cancel/", evaluations.cancel, name="cancel-evaluation"),
    path("evaluations/misses/<int:message_id>/learn/", evaluations.learn, name="learn"),
    path("matrix/", matrix_views.matrix, name="matrix"),
    path("review/", review_views.review, name="review"),
    path("review/submit/", review_views.submit, name="submit"),
    path("review/approve/", review_views.approve, name="approve"),
    path("review/send-back/", review_views.send_back, name="send-back"),
    path("review/comment/", review_views.comment, name="comment"),
    path("publish/", review_views.publish, name="publish"),
    path("backtest/", backtest_views.backtest, name="backtest"),
    path("backtest/start/", backtest_views.start, name="start-backtest"),
    path("backtest/<int:backtest_id>/", backtest_views.backtest, name="one-backtest"),
    path("backtest/<int:backtest_id>/cancel/", backtest_views.cancel, name="cancel-backtest"),
    path("shadow/", shadow_views.start, name="start-shadow"),
    path("canary/", rollout_views.start_canary, name="start-canary"),
    path("banner/", version_views.banner, name="banner"),
    path("rulebook.<slug:ending>", version_views.download, name="download"),
    path("copy/", version_views.copy, name="copy"),
    path("discard/", version_views.discard, name="discard"),
    path("restore/", version_views.restore, name="restore"),
    path("update/", version_views.update, name="update"),
    path("undo/", entry_views.undo_edit, name="undo"),
    path("fields/<int:entry_id>/rename-value/", entry_views.rename_value, name="rename-value"),
    path("<slug:section>/", entry_views.entries, name="entries"),
    path("<slug:section>/new/", entry_views.entry, name="new-entry"),
    path("<slug:section>/<int:entry_id>/", entry_views.entry, name="entry"),
    path("<slug:section>/<int:entry_id>/delete/", entry_views.delete, name="delete-entry"),
]

_agent: list[URLPattern | URLResolver] = [
    path("", agent_views.versions, name="agent"),
    path("dashboard/", dashboard, name="dashboard"),
    path("settings/", agent_views.agent_settings, name="agent-settings"),
    path("imports/<uuid:upload_id>/", import_views.preview, name="import"),
    path("tools/", tool_views.give_tools, name="import-tools"),
    path("tools/<uuid:upload_id>/", tool_views.pick_tools, name="pick-tools"),
    path("keys/", keys.keys, name="keys"),
    path("keys/<int:key_id>/revoke/", keys.revoke, name="revoke-key"),
    path("unknown/", staff.unknown_outcomes, name="unknown-outcomes"),
    path("unknown/<uuid:request_id>/settle/", staff.settle_outcome, name="settle"),
    path("handed-off/", staff.handed_off, name="handed-off"),
    path("handed-off/<slug:conversation_id>/return/", staff.give_back, name="give-back"),
    path("events/<int:event_id>/grid/", recorded_grid, name="recorded-grid"),
    path("requests/<uuid:request_id>/replay/", replay.replay_page, name="replay"),
    path("requests/<uuid:request_id>/replay/panel/", replay.panel, name="replay-panel"),
    path("requests/<uuid:request_id>/origin/", replay.origin, name="rule-origin"),
    path("incidents/<int:incident_id>/replay/", replay.incident_replay, name="incident-replay"),
    path("rollout/", rollout_views.rollout, name="rollout"),
    path("rollout/pause/", rollout_views.pause, name="pause"),
    path("rollout/pause/<int:pause_id>/resume/", rollout_views.resume, name="resume"),
    path("rollout/canary/<int:trial_id>/", rollout_views.steer_canary, name="steer-canary"),
    path("rollout/canary/<int:trial_id>/figures/", rollout_views.canary_figures, name="canary-figures"),
    path("rollout/shadow/<int:trial_id>/", shadow_views.shadow, name="shadow"),
    path("rollout/shadow/<int:trial_id>/stop/", shadow_views.stop, name="stop-shadow"),
    path("rollout/shadow/<int:trial_id>/mark/", shadow_views.mark, name="mark-shadow"),
    path("rollout/shadow/<int:trial_id>/review/", shadow_views.review_day, name="review-day"),
    path("", include("rules_app.oversight.adviser.urls")),
    path("", include("rules_app.assistants.browser.urls")),
    path("", include("rules_app.assistants.runs.urls")),
    path("scans/<uuid:scan_id>/compare/", include("rules_app.assistants.comparisons.urls")),
    path("scans/", include("rules_app.assistants.scans.urls")),
    path("v/<int:number>/", include(_version)),
]

urlpatterns = [
    path("", agent_views.home, name="home"),
    path("new-agent/", agent_views.new_agent, name="new-agent"),
    path("new-agent/tools/", tool_views.new_agent_from_tools, name="new-agent-from-tools"),
    path("agents/<slug:slug>/", include(_agent)),
    path("", include("rules_app.oversight.inbox.urls")),
    path("", include("rules_app.integrations.webhooks.urls")),
    path("", include("rules_app.oversight.privacy.urls")),
    path("providers/", providers.providers, name="providers"),
    path("providers/new/", providers.provider, name="new-provider"),
    path("providers/<int:provider_id>/", providers.provider, name="provider"),
    path("providers/<int:provider_id>/up/", providers.move_up, name="move-provider"),
    path("providers/<int:provider_id>/delete/", providers.delete, name="delete-provider"),
    path("connections/", connections.connections, name="connections"),
    path("connections/new/", connections.connection, name="new-connection"),
    path("connections/<int:connection_id>/", connections.connection, name="connection"),
    path("connections/<int:connection_id>/delete/", connections.delete, name="delete-connection"),
]
