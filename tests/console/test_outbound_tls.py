"""Against real TLS servers on loopback: a certificate that nobody vouches for gets nothing."""

import runpy
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from celery import Celery
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ImproperlyConfigured
from kombu.exceptions import OperationalError

import console.settings
from console.startup import environment
from tests.agents import person, signed_in, words
from tests.processes import free_port, wait_for


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A file with a key and its self-signed certificate, for the name `localhost`."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day, pem = datetime.now(UTC), timedelta(days=1), serialization.Encoding.PEM
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path_factory.mktemp("tls") / "localhost.pem").write_bytes(private + signed.public_bytes(pem))
    return path


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture(scope="module")
def redis_port(certificate):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    options = {"bind": "127.0.0.1", "port": 0, "tls-port": (port := free_port()), "tls-auth-clients": "no"}
    options |= {"tls-cert-file": certificate, "tls-key-file": certificate, "save": ""}
    command = [
        "redis-server",
        *(word for name, value in options.items() for word in (f"--{name}", str(value))),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=certificate.parent) as server:
        try:
            wait_for(lambda: listens(port), 20)
            yield port
        finally:
            server.terminate()


@pytest.mark.parametrize("way", ["connection_for_read", "connection_for_write"])
@pytest.mark.parametrize(
    ("address", "refusal"),
    [
        ("localhost:{port}/0", "self.signed"),
        ("localhost:{port}/0?ssl_check_hostname=false", "self.signed"),
        ("127.0.0.1:{port}/0?ssl_ca_certs={file}", "mismatch"),
        ("localhost:{port}/0?ssl_ca_certs={file}", ""),
        ("localhost:{port}/0?ssl_cert_reqs=none", ""),
    ],
)
def test_rediss_verifies_the_certificate_and_the_name(
    redis_port, certificate, monkeypatch, address, refusal, way
):
    monkeypatch.setenv("CELERY_BROKER_URL", "rediss://" + address.format(port=redis_port, file=certificate))
    app = Celery(set_as_current=False)
    app.config_from_object(
        runpy.run_path(console.settings.__file__, run_name="console.again"), namespace="CELERY"
    )
    with getattr(app, way)() as broker:
        if refusal:
            with pytest.raises(OperationalError, match=refusal):
                broker.ensure_connection(max_retries=0)
        else:
            assert broker.default_channel.client.ping()


def test_a_misspelt_option_stops_start_up(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "rediss://localhost/0?ssl_cert_reqs=yes")
    with pytest.raises(ImproperlyConfigured, match="ssl_cert_reqs"):
        environment.broker()


class Mailbox:
    """A mail server that takes mail only from `rules`, with the password `hush`."""

    def __init__(self):
        self.logins, self.received = [], []

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login.password)
        return AuthResult(success=login == (b"rules", b"hush"), handled=False)

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Authentication required"
        self.received += envelope.rcpt_tos
        return "250 OK"


TLS = {"EMAIL_USE_SSL": "true"}


@pytest.mark.parametrize(
    ("offered", "variables", "said", "password_is_sent"),
    [
        ("tls_context", {}, "with STARTTLS and a login. Check that it arrives", True),
        ("ssl_context", TLS, "with TLS and a login. Check that it arrives", True),
        ("", {"EMAIL_USE_TLS": "false"}, "with no encryption and a login. Check that it arrives", True),
        ("tls_context", {"EMAIL_HOST_PASSWORD": "hush-old"}, "refused the login (535)", True),
        ("ssl_context", TLS | {"EMAIL_HOST_PASSWORD": "hush-old"}, "refused the login (535)", True),
        ("tls_context", {"EMAIL_HOST_PASSWORD": "hush-ü"}, "a character that cannot be sent", False),
        ("tls_context", {"EMAIL_HOST_USER": ""}, "wants TLS or a login first", False),
        ("tls_context", {"SSL_CERT_FILE": ""}, "its certificate is not trusted", False),
        ("ssl_context", TLS | {"EMAIL_HOST": "127.0.0.1"}, "is for another name", False),
        ("tls_context", TLS, "TLS could not be started", False),
        ("", {}, "does not offer STARTTLS", False),
    ],
)
@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_the_email_test_logs_in_only_where_that_is_safe_and_says_how_it_went(
    db, certificate, monkeypatch, settings, offered, variables, said, password_is_sent
):
    context, mailbox, port = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Mailbox(), free_port()
    context.load_cert_chain(certificate)
    options = {"authenticator": mailbox.authenticate, "auth_require_tls": offered == "tls_context"}
    options |= {offered: context} if offered else {}
    server = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost", **options)
    usual = {"EMAIL_HOST": "localhost", "EMAIL_PORT": port, "DEFAULT_FROM_EMAIL": "rules@example.com"}
    usual |= {"EMAIL_HOST_USER": "rules", "EMAIL_HOST_PASSWORD": "hush", "SSL_CERT_FILE": certificate}
    for name, value in (usual | variables).items():
        monkeypatch.setenv(name, str(value))
    for name, value in runpy.run_path(console.settings.__file__, run_name="console.again").items():
        if "EMAIL" in name:
            setattr(settings, name, value)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    root = signed_in(person("root", is_superuser=True))
    server.start()
    try:
        page = words(root.post("/status/email/", {"to": "ann@example.com"}, follow=True))
    finally:
        server.stop()
    assert said in page and "hush" not in page
    assert bool(mailbox.logins) == password_is_sent
    assert mailbox.received == ["ann@example.com"] * ("arrives" in said)


def test_another_kind_of_server_on_the_mail_port_is_named(db, settings):
    def answer():
        with server.accept()[0] as peer:
            peer.sendall(b"* OK IMAP is ready\r\n")

    root = signed_in(person("root", is_superuser=True))
    with socket.create_server(("127.0.0.1", 0)) as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.getsockname()
        threading.Thread(target=answer, daemon=True).start()
        page = words(root.post("/status/email/", {"to": "ann@example.com"}, follow=True))
    assert "what answered is not a mail server" in page
