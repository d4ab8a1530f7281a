"""The pages of a version, of an agent and of the site."""

from django.urls import URLPattern, URLResolver, include, path

from .assistants.browser import views as browser
from .assistants.comparisons import views as comparisons
from .assistants.runs import views as runs
from .assistants.scans import views as scans
from .authoring.agents import views as agents
from .authoring.editor import entry_views, finding_views, grid_views, scoring_views
from .authoring.editor.menus import views as menu_views
from .authoring.editor.samples import views as sample_views
from .authoring.evaluations import views as evaluations
from .authoring.grid import views as grid
from .authoring.observed import views as observed
from .authoring.policy import views as policy
from .authoring.replay import affected_views, backtest_views
from .authoring.replay import views as replay
from .authoring.review import views as review
from .authoring.rollout import shadow_views
from .authoring.rollout import views as rollout
from .authoring.simulator import chat_views
from .authoring.simulator import views as simulator
from .authoring.transcripts import views as transcripts
from .authoring.versions import views as versions
from .integrations.connections import views as connections
from .integrations.keys import views as keys
from .integrations.webhooks import views as webhooks
from .oversight import home
from .oversight.adviser import memory_views
from .oversight.adviser import views as adviser
from .oversight.alerts import views as alerts
from .oversight.dashboard import dashboard
from .oversight.inbox import confirmation_page, followup_views, request_views
from .oversight.inbox import views as inbox
from .oversight.privacy import views as privacy

_version: list[URLPattern | URLResolver] = [
    # Trying a version out
    path("simulator/", simulator.simulator, name="simulator"),
    path("simulator/save/", simulator.save, name="save-scenario"),
    path("simulator/expression/", simulator.try_expression, name="try-expression"),
    path("chat/", chat_views.chat, name="chat"),
    path("chat/send/", chat_views.send, name="chat-send"),
    path("chat/save/", chat_views.save, name="chat-save"),
    path("matrix/", simulator.matrix, name="matrix"),
    path("transcripts/", transcripts.sets, name="transcripts"),
    path("transcripts/changes/", transcripts.changes, name="transcript-changes"),
    path("transcripts/replay/", transcripts.steer, name="replay-transcripts"),
    path("transcripts/<int:set_id>/", transcripts.one_set, name="transcript-set"),
    path("transcripts/<int:set_id>/replay/", transcripts.steer, name="replay-set"),
    path("transcripts/<int:set_id>/delete/", transcripts.delete, name="delete-transcripts"),
    path("transcripts/<int:set_id>/<int:line>/", transcripts.conversation, name="transcript"),
    path(
        "transcripts/<int:set_id>/<int:line>/save/", transcripts.save_as_scenario, name="transcript-scenario"
    ),
    path("evaluations/", evaluations.evaluations, name="evaluations"),
    path("evaluations/<int:evaluation_id>/", evaluations.evaluation, name="evaluation"),
    path("evaluations/<int:evaluation_id>/cancel/", evaluations.cancel, name="cancel-evaluation"),
    path("evaluations/misses/<int:message_id>/learn/", evaluations.learn, name="learn"),
    path("backtest/", backtest_views.backtest, name="backtest"),
    path("affected/", affected_views.affected, name="affected"),
    path("backtest/start/", backtest_views.start, name="start-backtest"),
    path("backtest/<int:backtest_id>/", backtest_views.backtest, name="one-backtest"),
    path("backtest/<int:backtest_id>/cancel/", backtest_views.cancel, name="cancel-backtest"),
    # Reviewing and releasing it
    path("review/", review.review, name="review"),
    path("review/submit/", review.submit, name="submit"),
    path("review/approve/", review.approve, name="approve"),
    path("review/send-back/", review.send_back, name="send-back"),
    path("review/comment/", review.comment, name="comment"),
    path("publish/", review.publish, name="publish"),
    path("restore/", review.restore, name="restore"),
    path("shadow/", shadow_views.start, name="start-shadow"),
    path("canary/", rollout.start_canary, name="start-canary"),
    path("banner/", versions.banner, name="banner"),
    path("rulebook.<slug:ending>", versions.download, name="download"),
    path("copy/", versions.copy, name="copy"),
    path("discard/", versions.discard, name="discard"),
    path("update/", versions.update, name="update"),
    path("", include("rules_app.authoring.policy.urls")),
    # The editor comes last, because its `<slug:section>/` routes match any other page's name too.
    path("rules/", grid_views.rules_grid, name="rules"),
    path("rules/edit/", grid_views.edit_rules, name="edit-rules"),
    path("tables/", grid_views.values_grid, name="values"),
    path("tables/edit/", grid_views.edit_rules, {"section": "tables"}, name="edit-values"),
    path("scoring/", scoring_views.scoring, name="scoring"),
    path("scoring/edit/", grid_views.edit_rules, {"section": "scoring"}, name="edit-scoring"),
    path("scoring/allow/", scoring_views.allow_scans, name="allow-scans"),
    path("findings/", finding_views.findings, name="findings"),
    path("findings/gap/", finding_views.fill_gap, name="fill-gap"),
    path("findings/unreached/", finding_views.mend_unreached, name="mend-unreached"),
    path("findings/intended/", finding_views.mark_intended, name="mark-intended"),
    path("undo/", entry_views.undo_edit, name="undo"),
    path("fields/<int:entry_id>/rename-value/", entry_views.rename_value, name="rename-value"),
    path("fields/menus/", menu_views.menus, name="menus"),
    path("lookups/<int:entry_id>/sample/", sample_views.sample, name="lookup-sample"),
    path("<slug:section>/", entry_views.entries, name="entries"),
    path("<slug:section>/new/", entry_views.entry, name="new-entry"),
    path("<slug:section>/<int:entry_id>/", entry_views.entry, name="entry"),
    path("<slug:section>/<int:entry_id>/delete/", entry_views.delete, name="delete-entry"),
]

_agent: list[URLPattern | URLResolver] = [
    path("", agents.versions, name="agent"),
    path("settings/", agents.agent_settings, name="agent-settings"),
    path("dashboard/", dashboard, name="dashboard"),
    path("alerts/", alerts.alerts, name="alerts"),
    path("alerts/watches/<int:watch_id>/stop/", alerts.stop, name="stop-watch"),
    path("keys/", keys.keys, name="keys"),
    path("keys/<int:key_id>/revoke/", keys.revoke, name="revoke-key"),
    # Replay and rollout
    path("events/<int:event_id>/grid/", grid.recorded_grid, name="recorded-grid"),
    path("events/<int:event_id>/clauses/", policy.clauses_behind, name="clauses-behind"),
    path("requests/<uuid:request_id>/replay/", replay.replay_page, name="replay"),
    path("requests/<uuid:request_id>/replay/panel/", replay.panel, name="replay-panel"),
    path("requests/<uuid:request_id>/origin/", replay.origin, name="rule-origin"),
    path("incidents/<int:incident_id>/replay/", replay.incident_replay, name="incident-replay"),
    path("rollout/", rollout.rollout, name="rollout"),
    path("rollout/mode/", rollout.set_mode, name="set-mode"),
    path("observed/", observed.observed, name="observed"),
    path("observed/draft/", observed.draft, name="draft-observed"),
    path("rollout/pause/", rollout.pause, name="pause"),
    path("rollout/pause/<int:pause_id>/resume/", rollout.resume, name="resume"),
    path("rollout/canary/<int:trial_id>/", rollout.steer_canary, name="steer-canary"),
    path("rollout/canary/<int:trial_id>/figures/", rollout.canary_figures, name="canary-figures"),
    path("rollout/shadow/<int:trial_id>/", shadow_views.shadow, name="shadow"),
    path("rollout/shadow/<int:trial_id>/stop/", shadow_views.stop, name="stop-shadow"),
    path("rollout/shadow/<int:trial_id>/mark/", shadow_views.mark, name="mark-shadow"),
    path("rollout/shadow/<int:trial_id>/review/", shadow_views.review_day, name="review-day"),
    # Oversight
    path("inbox/", inbox.agent_inbox, name="agent-inbox"),
    path("inbox/<uuid:request_id>/", inbox.inbox_request, name="inbox-request"),
    path("inbox/<uuid:request_id>/standing/", inbox.standing, name="inbox-standing"),
    path("inbox/<uuid:request_id>/facts/", inbox.live_facts, name="inbox-facts"),
    path("unknown/", followup_views.unknown_outcomes, name="unknown-outcomes"),
    path("unknown/<uuid:request_id>/settle/", followup_views.settle_outcome, name="settle"),
    path("handed-off/", followup_views.handed_off, name="handed-off"),
    path("handed-off/<slug:conversation_id>/return/", followup_views.return_to_agent, name="give-back"),
    path("requests/<uuid:request_id>/advice/", adviser.advice, name="advice"),
    path("adviser/", adviser.overview, name="adviser"),
    path("adviser/settings/", adviser.adviser_settings, name="adviser-settings"),
    path("adviser/proposals/<int:proposal_id>/accept/", adviser.accept, name="accept-proposal"),
    path("adviser/proposals/<int:proposal_id>/dismiss/", adviser.dismiss, name="dismiss-proposal"),
    path("adviser/lessons/", memory_views.lessons, name="lessons"),
    path("adviser/lessons/<int:lesson_id>/", memory_views.lesson, name="lesson"),
    path("adviser/lessons/<int:lesson_id>/retire/", memory_views.retire_lesson, name="retire-lesson"),
    path("adviser/examples/", memory_views.examples, name="examples"),
    path("adviser/examples/<int:example_id>/", memory_views.example, name="example"),
    path("adviser/examples/<int:example_id>/retire/", memory_views.retire_example, name="retire-example"),
    path("adviser/examples/<int:example_id>/reflect/", memory_views.reflect, name="reflect"),
    path("privacy/", privacy.privacy, name="privacy"),
    path("privacy/retention/", privacy.retention, name="retention"),
    path("privacy/<uuid:group>/", privacy.erasure, name="erasure"),
    # Assistants
    path("browser/", browser.browser_settings, name="browser"),
    path("browser/allow/", browser.allow_origin, name="allow-origin"),
    path("browser/remove/", browser.remove, name="remove-from-browser"),
    path("screenshots/<int:screenshot_id>.jpg", browser.screenshot, name="screenshot"),
    path("requests/<uuid:request_id>/screenshots/", browser.request_screenshots, name="request-screenshots"),
    path("runs/", runs.runs, name="runs"),
    path("runs/new/", runs.new_run, name="new-run"),
    path("runs/<uuid:run_id>/", runs.run_page, name="run"),
    path("runs/<uuid:run_id>/stop/", runs.stop, name="stop-run"),
    path("runs/<uuid:run_id>/requests/<uuid:request_id>/", runs.answer_hold, name="answer-run"),
    path("v/<int:number>/run/", runs.simulate_run, name="simulate-run"),
    path("scans/", scans.scans, name="scans"),
    path("scans/<uuid:scan_id>/", scans.scan, name="scan"),
    path("scans/<uuid:scan_id>/steer/", scans.steer, name="steer-scan"),
    path("scans/<uuid:scan_id>/mark/", scans.mark, name="mark-finding"),
    path("scans/<uuid:scan_id>/compare/", comparisons.start, name="start-comparison"),
    path("scans/<uuid:scan_id>/compare/<int:comparison_id>/", comparisons.comparison, name="comparison"),
    path("v/<int:number>/", include(_version)),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("new-agent/", agents.new_agent, name="new-agent"),
    path("", include("rules_app.authoring.imports.urls")),
    path("agents/<slug:slug>/", include(_agent)),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/dismiss/", inbox.dismiss, name="dismiss-item"),
    path("inbox/email/", inbox.mail_setting, name="inbox-email"),
    path("audit/requests/<uuid:request_id>/who-else/", affected_views.who_else, name="who-else"),
    path("confirm/<str:token>/", confirmation_page.confirmation, name="confirmation"),
    path("my-requests/", request_views.my_requests, name="my-requests"),
    path("my-requests/new/<slug:slug>/", request_views.new_request, name="new-request"),
    path("my-requests/<uuid:request_id>/", request_views.my_request, name="my-request"),
    path("webhooks/", webhooks.webhooks, name="webhooks"),
    path("webhooks/new/", webhooks.webhook, name="new-webhook"),
    path("webhooks/new/slack/", webhooks.webhook, {"slack": True}, name="new-slack-webhook"),
    path("webhooks/<int:webhook_id>/", webhooks.webhook, name="webhook"),
    path("webhooks/<int:webhook_id>/secret/", webhooks.replace_secret, name="replace-webhook-secret"),
    path("webhooks/<int:webhook_id>/test/", webhooks.send_test, name="test-webhook"),
    path("webhooks/<int:webhook_id>/<uuid:delivery_id>/again/", webhooks.send_again, name="send-again"),
    path("webhooks/<int:webhook_id>/delete/", webhooks.delete, name="delete-webhook"),
    path("", include("rules_app.integrations.providers.urls")),
    path("connections/", connections.connections, name="connections"),
    path("connections/new/", connections.connection, name="new-connection"),
    path("connections/<int:connection_id>/", connections.connection, name="connection"),
    path("connections/<int:connection_id>/test/", connections.check, name="test-connection"),
    path("connections/<int:connection_id>/delete/", connections.delete, name="delete-connection"),
]
