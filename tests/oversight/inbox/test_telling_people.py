import json
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.core.exceptions import ImproperlyConfigured

from console.models import User
from console.startup import environment
from rules_app.models import Agent, Job
from tests.agents import last_change, person, publish, run_jobs, run_out_of_time, signed_in
from tests.integrations.webhooks.test_webhooks import add, is_signed, receiver  # noqa: F401
from tests.oversight.inbox.steps import approve, desk_with_two_approvers, large_refund, page_of, reject
from tests.processes import free_port


class Mailbox:
    def __init__(self):
        self.received, self.refusals = [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.received.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    @property
    def recipients(self):
        return sorted(address for addresses, _ in self.received for address in addresses)


@pytest.fixture
def mailbox(settings):
    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.DEFAULT_FROM_EMAIL, settings.INTERLOCK_URL = "rules@example.com", "https://rules.example.com"
    server.start()
    yield server.handler
    server.stop()


def test_those_who_can_approve_get_a_link_and_nothing_of_the_customers(mailbox, desk, gate, ann, bob):
    person("viewer", desk, "viewer", email="viewer@example.com")
    person("gone", desk, "approver", email="gone@example.com", is_active=False)
    person("unlisted", desk, "approver")
    held = gate.confirm(gate.decide("refund", {"order_id": "A1002", "note": "my hip"}, requested_by="bob"))
    assert mailbox.received == []
    run_jobs()
    ((recipients, message),) = mailbox.received
    assert recipients == ["ann@example.com"]
    assert message["Subject"] == "Approval needed: Refund an order (Refund desk)"
    assert f"https://rules.example.com{page_of(held)}" in message.get_content()
    assert not any(value in message.get_content() for value in ("my hip", "A1002"))


def test_a_name_with_line_breaks_adds_no_header(mailbox, gate, ann):
    Agent.objects.update(name="退款\r\nBcc: eve@example.com")
    large_refund(gate)
    run_jobs()
    ((recipients, message),) = mailbox.received
    assert (recipients, message["Bcc"]) == (["ann@example.com"], None)
    assert "退款 Bcc:" in message["Subject"]


def test_each_person_can_turn_email_off_and_on(mailbox, gate, ann, bob):
    for wanted, expected in (("no", ["bob"]), ("yes", ["ann", "bob", "bob"])):
        signed_in(ann).post("/inbox/email/", {"wanted": wanted})
        assert last_change()["actor"] == "ann"
        large_refund(gate)
        run_jobs()
        assert mailbox.recipients == [f"{name}@example.com" for name in expected]


def test_a_passing_refusal_is_tried_again_for_that_person_alone(mailbox, desk, gate, ann, bob):
    person("cy", desk, "approver", email="cy@example.com")
    User.objects.filter(pk=person("di", desk, "approver").pk).update(
        email="di@example.com\nBcc: e@example.com"
    )
    mailbox.refusals = {"ann@example.com": "451 Later", "cy@example.com": "550 Unknown"}
    large_refund(gate)
    run_jobs()
    assert Job.objects.filter(kind="email-approver").count() == 1
    mailbox.refusals = {}
    run_jobs()
    assert mailbox.recipients == ["ann@example.com", "bob@example.com"]


def test_nobody_is_told_of_a_request_that_is_decided_by_then(mailbox, gate, ann):
    approve(large_refund(gate), ann)
    run_jobs()
    assert mailbox.received == []


def test_with_no_mail_server_nothing_is_sent_or_left_to_do(gate, ann, mailoutbox):
    large_refund(gate)
    run_jobs()
    assert (mailoutbox, Job.objects.count()) == ([], 0)


@pytest.mark.parametrize(
    "variables",
    [
        {"EMAIL_HOST": "smtp://127.0.0.1:25"},
        {"EMAIL_PORT": "70000"},
        {"EMAIL_USE_SSL": "maybe"},
        {"EMAIL_USE_TLS": "true", "EMAIL_USE_SSL": "1"},
        {"DEFAULT_FROM_EMAIL": ""},
        {"DEFAULT_FROM_EMAIL": "a@example.com\nBcc: b@example.com"},
    ],
)
def test_a_bad_mail_setting_is_named(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=f"^{next(iter(variables))}"):
        assert environment.mail_server() and environment.mail_account(required=True)


def notices(server):
    run_jobs()
    bodies = sorted((json.loads(body) for *_, body in server.seen), key=lambda body: body["timestamp"])
    return [(body["type"].removeprefix("approval."), body["data"]["status"]) for body in bodies]


def test_a_caller_hears_that_approval_is_needed_decided_and_finished(receiver, gate, ann, bob):  # noqa: F811
    secret = add(receiver.url)
    publish(desk_with_two_approvers())
    gate.confirm(gate.refund("A1001", execute=True))
    held = large_refund(gate)
    approve(held, ann)
    assert notices(receiver) == [("needed", "awaiting_approval")]
    approve(held, bob)
    assert notices(receiver)[1:] == [("decided", "ready")]
    gate.report(gate.claim(held))
    assert notices(receiver)[2:] == [("finished", "succeeded")]
    assert all(is_signed(secret, seen) and b"A1002" not in seen[2] for seen in receiver.seen)


def test_a_caller_hears_of_every_other_ending(receiver, gate, ann):  # noqa: F811
    add(receiver.url, ["approval.finished"])
    rejected, declined, expired = (large_refund(gate) for _ in range(3))
    reject(rejected, ann)
    gate.confirm(declined, "no")
    run_out_of_time(expired["request_id"])
    gate.get(expired)
    assert [status for _, status in notices(receiver)] == ["rejected", "declined", "expired"]
