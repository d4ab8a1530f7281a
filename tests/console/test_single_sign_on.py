"""Against an OpenID provider on loopback, which checks the client's secret and PKCE."""

import json
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from datetime import timedelta
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone
from joserfc import jwt
from joserfc.jwk import RSAKey

from console.accounts.services import set_password
from console.models import User
from console.operations.logs import Plain
from console.startup import environment
from rules_app.errors import Refused
from tests.agents import person, words

KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "one"}) for _ in range(2))
ROLES = "Support Leads=desk:author; cn=audit,ou=groups=*:viewer; ops=site"


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        metadata = {
            "issuer": url,
            "id_token_signing_alg_values_supported": ["RS256"],
            "jwks_uri": f"{url}/keys",
            "scopes_supported": ["openid", "email", "profile", *self.server.offered],
        }
        endpoints = {"authorization_endpoint": f"{url}/authorize", "token_endpoint": f"{url}/token"}
        if self.path == "/userinfo":
            return self.answer(*self.server.userinfo)
        if self.server.userinfo:
            endpoints["userinfo_endpoint"] = f"{url}/userinfo"
        return self.answer(
            200, {"keys": [KEY.as_dict(private=False)]} if self.path == "/keys" else metadata | endpoints
        )

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        is_client = self.headers["Authorization"] == f"Basic {b64encode(b'interlock:hush').decode()}"
        if not is_client or challenge != self.server.asked["code_challenge"]:
            return self.answer(400, {"error": "invalid_grant"})
        return self.answer(200, {"token_type": "Bearer", **self.server.tokens})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def query_of(redirect):
    return dict(parse_qsl(urlsplit(redirect["Location"]).query))


def signed(key, claims):
    present = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode({"alg": "RS256", "kid": "one"}, present, key)


@pytest.fixture
def sign_on(desk, settings, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    for name, value in {
        "ISSUER": server.url,
        "CLIENT_ID": "interlock",
        "CLIENT_SECRET": "hush",
        "ROLES": ROLES,
    }.items():
        monkeypatch.setenv(f"INTERLOCK_OIDC_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings.INTERLOCK_OIDC = environment.single_sign_on()

    def sign_on(
        *groups,
        key=KEY,
        state=None,
        after="/agents/desk/",
        userinfo=None,
        scopes=((), ()),
        access=None,
        **changes,
    ):
        """`scopes` are the further ones that are offered, and allowed. `access` is a key and more claims."""
        server.userinfo, (server.offered, allowed) = userinfo, scopes
        client, now = Client(), int(time.time())
        asked = query_of(client.get("/sso/", {"next": after}))
        if "groups" in asked["scope"] and "groups" not in allowed:
            asked = query_of(client.get(asked["redirect_uri"], {"error": "invalid_scope"}))
        server.asked, sign_on.scope = asked, asked["scope"]
        usual = {"iss": server.url, "aud": "interlock", "iat": now, "exp": now + 60, "sub": "u-1"}
        claims = (
            usual | {"nonce": asked["nonce"], "preferred_username": "mei", "groups": list(groups)} | changes
        )
        server.tokens = {"id_token": signed(key, claims), "access_token": "a"}
        if access:
            server.tokens["access_token"] = signed(access[0], usual | {"azp": "interlock"} | access[1])
        return client.get(asked["redirect_uri"], {"code": "c", "state": state or asked["state"]}, follow=True)

    yield sign_on
    server.shutdown()
    server.server_close()


def roles():
    user = User.objects.get(username="mei")
    return user.is_superuser, user.roles_by_agent


def test_groups_become_roles_and_follow_the_provider_at_each_sign_in(sign_on):
    assert "Sign in with your company account" in words(Client().get("/sign-in/"))
    assert sign_on("Support Leads", "cn=audit,ou=groups").redirect_chain == [("/agents/desk/", 302)]
    assert roles() == (False, {"desk": {"author", "viewer"}})
    assert sign_on("ops", preferred_username="renamed", after="//elsewhere.example").redirect_chain == [
        ("/", 302)
    ]
    assert roles() == (True, {})
    assert "None of your groups has a role" in words(sign_on("catering"))
    assert (roles(), User.objects.count()) == ((False, {}), 1)


@pytest.mark.parametrize(
    "fault",
    [
        {"key": OTHER_KEY},
        {"aud": "another"},
        {"iss": "http://127.0.0.1:1"},
        {"nonce": "old"},
        {"exp": 1},
        {"state": "x"},
        {"azp": "interlock", "aud": "another"},
        {"sub": ""},
    ],
    ids=lambda fault: next(iter(fault)),
)
def test_an_answer_that_is_not_the_providers_for_this_sign_in_admits_nobody(sign_on, fault):
    assert "was not accepted" in words(sign_on("ops", **fault))
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({}, "did not say which groups"),
        ({"userinfo": (200, {"sub": "u-1"})}, "did not say which groups"),
        ({"_claim_names": {"groups": "src1"}, "userinfo": (200, {"sub": "u-1"})}, "too many groups"),
        ({"userinfo": (500, {})}, "was not accepted"),
        ({"userinfo": (200, {"sub": "u-2", "groups": []})}, "was not accepted"),
    ],
)
def test_a_token_with_no_groups_claim_takes_no_role_away_and_admits_nobody(sign_on, more, why):
    sign_on("ops", "Support Leads")
    page = sign_on(groups=None, **more)
    assert why in words(page) and page.client.get("/audit/").status_code == 302
    assert roles() == (True, {"desk": {"author"}})


def test_groups_that_only_userinfo_has_count_even_when_there_are_none(sign_on):
    page = sign_on(groups=None, userinfo=(200, {"sub": "u-1", "groups": ["ops"]}))
    assert (page.redirect_chain, roles()) == ([("/agents/desk/", 302)], (True, {}))
    assert "None of your groups" in words(sign_on(groups=None, userinfo=(200, {"sub": "u-1", "groups": []})))
    assert roles() == (False, {})


@pytest.mark.parametrize("claims", [{"realm.roles": ["ops"]}, {"realm": {"roles": ["ops"]}}])
def test_the_claim_may_have_dots_in_its_name_or_be_nested(sign_on, settings, claims):
    settings.INTERLOCK_OIDC |= {"groups_claims": ["realm.roles"]}
    sign_on(**claims)
    assert roles() == (True, {})


@pytest.mark.parametrize(
    ("scopes", "added"),
    [((["groups"], ["groups"]), " groups"), ((["groups"], []), ""), (([], ["groups"]), "")],
)
def test_the_groups_scope_is_used_only_where_it_is_offered_and_allowed(sign_on, scopes, added):
    sign_on("ops", scopes=scopes)
    assert (sign_on.scope, roles()) == (f"openid email profile{added}", (True, {}))


@pytest.mark.parametrize(
    ("key", "changes", "admitted"),
    [
        (KEY, {}, True),
        (OTHER_KEY, {}, False),
        (KEY, {"sub": "u-2"}, False),
        (KEY, {"azp": "another"}, False),
        (KEY, {"iss": "another"}, False),
    ],
)
def test_keycloaks_roles_are_read_from_this_persons_access_token(sign_on, settings, key, changes, admitted):
    settings.INTERLOCK_OIDC |= {"groups_claims": ["realm_access.roles"]}
    access = key, {"aud": "account", "realm_access": {"roles": ["ops"]}} | changes
    sign_on(groups=None, userinfo=(200, {"sub": "u-1"}), access=access)
    assert User.objects.filter(is_superuser=True).exists() == admitted


def test_at_google_a_verified_address_and_its_domain_stand_for_groups(sign_on, settings, monkeypatch):
    issuer = settings.INTERLOCK_OIDC["issuer"]
    monkeypatch.setenv("INTERLOCK_OIDC_ISSUER", "https://accounts.google.com")
    monkeypatch.setenv("INTERLOCK_OIDC_ROLES", "mei@example.com=desk:author; example.com=*:viewer")
    settings.INTERLOCK_OIDC = environment.single_sign_on() | {"issuer": issuer}
    mei = {"groups": None, "email": "mei@example.com"}
    assert "did not say which groups" in words(sign_on(**mei, email_verified=False))
    sign_on(**mei, email_verified=True, hd="example.com")
    assert (sign_on.scope, roles()) == ("openid email profile", (False, {"desk": {"author", "viewer"}}))


def test_entras_overage_stops_only_those_who_rely_on_groups(sign_on, settings):
    overage = {"groups": None, "_claim_names": {"groups": "src1"}, "roles": ["ops"]}
    settings.INTERLOCK_OIDC |= {"groups_claims": ["roles"]}
    sign_on(**overage)
    settings.INTERLOCK_OIDC |= {"groups_claims": ["roles", "groups"]}
    page = sign_on(**overage | {"roles": []}, userinfo=(200, {"sub": "u-1", "groups": []}))
    assert "too many groups" in words(page) and roles() == (True, {})


@pytest.mark.parametrize(
    ("answer", "logged"),
    [
        ({"groups": ["/ops\nforged"]}, "`mei` (subject `u-1`) was refused: INTERLOCK_OIDC_ROLES names none"),
        ({"groups": ["/ops"]}, "which are: `/ops`."),
        ({"groups": None, "realm_access": {}}, "`realm_access`"),
        ({"groups": None, "hasgroups": True}, "use app roles"),
        ({"groups": None, "userinfo": (503, {})}, "/userinfo answered 503"),
        ({"iss": "another"}, "about the claim `iss`"),
        ({"exp": 1}, "server's clock"),
        ({"key": OTHER_KEY}, "bad_signature"),
        ({"state": "x"}, "another browser"),
    ],
)
def test_one_line_of_the_log_says_why_someone_was_refused(sign_on, caplog, answer, logged):
    sign_on(**answer)
    [line] = (Plain().format(record) for record in caplog.records if "sign-on" in record.getMessage())
    assert logged in line and "\n" not in line and "hush" not in line


def test_a_name_never_leads_into_an_existing_account(sign_on):
    person("Mei", is_superuser=True)
    assert "Another account is named mei" in words(sign_on("Support Leads"))


def test_a_name_cannot_pass_for_the_command_line(sign_on):
    sign_on("ops", preferred_username="root (command line)\n\u202e")
    assert User.objects.get().username == "root__command_line___"


def test_a_session_cannot_be_kept_alive_without_the_provider(sign_on):
    client = sign_on("ops").client
    ends = Session.objects.get().expire_date
    client.get("/sso/", {"next": "/audit/"})
    assert Session.objects.get().expire_date == ends <= timezone.now() + timedelta(hours=12)


def test_sessions_that_have_ended_do_not_pile_up(sign_on):
    Client().get("/sso/")
    Session.objects.update(expire_date=timezone.now())
    Client().get("/sso/")
    assert Session.objects.count() == 1


def test_no_password_or_group_gets_round_a_deactivation(sign_on):
    sign_on("ops")
    with pytest.raises(Refused, match="single sign-on"):
        set_password(actor="root", user=User.objects.get())
    User.objects.update(is_active=False)
    assert "has been deactivated" in words(sign_on("ops"))


@pytest.mark.parametrize(
    ("name", "value"), [("ROLES", "ops=desk:boss"), ("ISSUER", "http://login.example.com"), ("CLIENT_ID", "")]
)
def test_a_bad_setting_names_its_variable(sign_on, monkeypatch, name, value):
    monkeypatch.setenv(f"INTERLOCK_OIDC_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=f"INTERLOCK_OIDC_{name}"):
        environment.single_sign_on()
