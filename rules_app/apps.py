from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "rules_app"

    def ready(self) -> None:
        from audit_app.sealing import verifying

        from .workers import verifications

        verifying.on_asked[:] = [verifications.start_job]
        verifying.on_failure[:] = [verifications.send_notice]
