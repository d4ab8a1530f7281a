"""A stranger can neither lock a person out nor get round the limit on guesses."""

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from console.accounts import lockouts
from console.accounts.services import set_password
from console.startup import environment
from tests.agents import PASSWORD, person

SIGNED_IN, WRONG, LOCKED = 302, 200, 429


@pytest.fixture(autouse=True)
def admin(db, settings):
    settings.INTERLOCK_URL = "http://rules.example.com"
    return person("admin", is_superuser=True)


def sign_in(forwarded, password=PASSWORD, *, browser=None, peer="127.0.0.1", name="admin"):
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    form = {"username": name, "password": password}
    return (browser or Client()).post("/sign-in/", form, headers=headers, REMOTE_ADDR=peer).status_code


def guess(forwarded, times=10, **more):
    return [sign_in(forwarded.format(number), "wrong", **more) for number in range(times)]


@pytest.mark.parametrize(
    "stranger", ["192.0.2.9", "10.0.0.{0}, 192.0.2.9", "192.0.2.9:400{0}", "2001:db8::{0}"]
)
def test_behind_a_proxy_a_stranger_locks_out_only_their_own_address(stranger):
    guess(stranger)
    assert (sign_in(stranger.format(11)), sign_in("198.51.100.1")) == (LOCKED, SIGNED_IN)


def test_a_stranger_who_goes_on_trying_still_locks_out_nobody_else(monkeypatch):
    monkeypatch.setattr(lockouts, "TRIES_FROM_ALL_ADDRESSES", 12)
    guess("192.0.2.9", 14)
    assert sign_in("198.51.100.1") == SIGNED_IN


@pytest.mark.parametrize(("peer", "proxies"), [("203.0.113.5", None), ("127.0.0.1", 0), ("127.0.0.1", 2)])
def test_the_header_is_ignored_where_no_proxy_wrote_it(settings, peer, proxies):
    settings.INTERLOCK_PROXIES = proxies
    guess("192.0.2.{}", peer=peer)
    assert sign_in("192.0.2.99", peer=peer) == LOCKED


def test_the_operator_can_count_the_proxies(settings, monkeypatch):
    monkeypatch.setenv("INTERLOCK_PROXIES", "2")
    settings.INTERLOCK_PROXIES, far = environment.proxies(), {"peer": "203.0.113.5"}
    guess("10.0.0.{0}, 192.0.2.9, 203.0.113.{0}", **far)
    assert sign_in("192.0.2.9, 203.0.113.1", **far) == LOCKED
    assert sign_in("192.0.2.8, 203.0.113.1", **far) == SIGNED_IN
    monkeypatch.setenv("INTERLOCK_PROXIES", "nginx")
    with pytest.raises(ImproperlyConfigured, match="INTERLOCK_PROXIES"):
        environment.proxies()


@pytest.mark.parametrize(
    ("forwarded", "times"), [("192.0.2.{}", 50), ("", 10), ("junk {}", 10), ("100::1", 10)]
)
def test_whatever_the_proxy_passes_on_guesses_end_and_a_known_browser_gets_in(forwarded, times):
    sign_in("", browser=(known := Client()))
    assert guess(forwarded, times) == [WRONG] * (times - 1) + [LOCKED]
    assert sign_in(forwarded.format(99)) == LOCKED
    assert sign_in(forwarded.format(99), browser=known, name=" ａdmin") == SIGNED_IN


def test_a_known_browser_has_a_limit_too_and_is_known_for_one_user_and_password(admin):
    person("bea")
    sign_in("", browser=(hers := Client()), name="bea")
    sign_in("", browser=(old := Client()))
    guess("192.0.2.{}", browser=old)
    assert sign_in("192.0.2.99", browser=old) == LOCKED
    password = set_password(actor="root", user=admin)
    guess("")
    assert [sign_in("", password, browser=one) for one in (hers, old)] == [LOCKED, LOCKED]
