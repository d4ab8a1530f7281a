from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "rules_app"

    def ready(self) -> None:
        from audit_app.sealing import verifying

        from .browsing import connection as browser
        from .connections.built_in import BROWSER, LOOKUPS
        from .runtime.execution import SENDERS
        from .workers import verifications

        verifying.on_asked[:] = [verifications.start_job]
        verifying.on_failure[:] = [verifications.send_notice]
        LOOKUPS[BROWSER], SENDERS[BROWSER] = browser.answer_lookup, browser.send_action
