"""Against real TLS servers on loopback: a certificate that nobody vouches for gets nothing."""

import runpy
import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.controller import Controller
from celery import Celery
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import get_connection
from kombu.exceptions import OperationalError

import console.settings
from console.startup import environment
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


def test_a_mail_password_goes_only_to_a_server_whose_certificate_verifies(certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server = Controller(object(), "127.0.0.1", free_port(), server_hostname="localhost", tls_context=context)
    monkeypatch.setenv("EMAIL_HOST_PASSWORD", "hush")
    *_, starttls, tls = environment.mail_server()
    backend = "django.core.mail.backends.smtp.EmailBackend"
    mail = get_connection(backend, host="localhost", port=server.port, use_tls=starttls, use_ssl=tls)
    server.start()
    try:
        with pytest.raises(ssl.SSLCertVerificationError):
            mail.open()
    finally:
        server.stop()
    monkeypatch.setenv("EMAIL_USE_TLS", "false")
    assert environment.mail_server()[2:] == (False, False)
