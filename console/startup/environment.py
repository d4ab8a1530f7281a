"""Reading settings from the environment. A bad value stops start-up and names its variable."""

import math
import os
import re
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

_ROLES = "viewer|author|reviewer|approver|administrator"


def home(default: Path) -> Path:
    path = Path(os.environ.get("INTERLOCK_HOME") or default).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"INTERLOCK_HOME: cannot use {path}: {error.strerror}") from None
    return path


def database(sqlite_file: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if not url:
        choices = ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "wal_autocheckpoint=4000")
        pragmas = "; ".join(f"PRAGMA {choice}" for choice in choices)
        return {
            "ENGINE": "console.server.sqlite",
            "NAME": sqlite_file,
            "CONN_MAX_AGE": None,
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": pragmas},
        }
    try:
        if urlsplit(url).scheme not in ("postgres", "postgresql"):
            raise ValueError
        config = dict(dj_database_url.parse(url, conn_max_age=300, conn_health_checks=True))
        if not (config["NAME"] or "service" in str(config.get("OPTIONS"))):
            raise ValueError
    except ValueError:
        raise ImproperlyConfigured(
            "DATABASE_URL: expected postgresql://USER:PASSWORD@HOST:PORT/NAME; leave it unset for SQLite"
        ) from None
    options: Any = config.get("OPTIONS", {})
    # `prepare_threshold` affects only `audit_app.sql`. The ORM's cursors never prepare statements.
    return config | {"OPTIONS": {"connect_timeout": 5, "prepare_threshold": 1, **options}}


def positive(name: str, default: float) -> float:
    text = os.environ.get(name)
    with suppress(ValueError):
        if 0 < (value := float(text) if text else default) < math.inf:
            return value
    raise ImproperlyConfigured(f"{name}: expected a number above zero, not {text!r}")


def public_url() -> SplitResult | None:
    text = os.environ.get("INTERLOCK_URL")
    if not text:
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and url.path in ("", "/"):
            return url
    raise ImproperlyConfigured(
        f"INTERLOCK_URL: expected an address like https://rules.example.com, not {text!r}"
    )


def proxies() -> int | None:
    """Return the number of proxies, or None if the operator has not set it."""
    text = os.environ.get("INTERLOCK_PROXIES", "").strip()
    if not re.fullmatch("[0-9]?", text):
        raise ImproperlyConfigured(f"INTERLOCK_PROXIES: expected a number from 0 to 9, not {text!r}")
    return int(text) if text else None


def model() -> dict[str, Any] | None:
    name, key, url = (
        os.environ.get(n, "").strip() for n in ("INTERLOCK_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL")
    )
    if not name:
        return None
    # Imported here, so that an installation with no model does not load them with its settings.
    from pydantic import ValidationError

    from rules_app.language.llm.endpoints import Options
    from rules_app.language.llm.presets import PRESETS

    try:
        options = Options.model_validate_json(os.environ.get("INTERLOCK_MODEL_OPTIONS", "").strip() or "{}")
    except ValidationError as error:
        first = error.errors()[0]
        why = ": ".join(map(str, [*first["loc"][:1], first["msg"].removeprefix("Value error, ")]))
        raise ImproperlyConfigured(f"INTERLOCK_MODEL_OPTIONS: {why}") from None
    if options.preset and not (url := url or PRESETS[options.preset].address):
        raise ImproperlyConfigured(f"OPENAI_BASE_URL: set it, since {options.preset} has no usual address")
    if not key and not url:
        raise ImproperlyConfigured(
            "INTERLOCK_MODEL: also set OPENAI_API_KEY, or OPENAI_BASE_URL for another endpoint"
        )
    if url and not re.fullmatch(r"https?://([^\s/@?\[\]]+|\[[0-9a-fA-F:.]+\](:\d+)?)([/?]\S*)?", url):
        raise ImproperlyConfigured("OPENAI_BASE_URL: expected an address like https://api.openai.com/v1")
    return {"base_url": url or PRESETS["openai"].address, "api_key": key, "model": name, "options": options}


def handlers(variable: str = "INTERLOCK_HANDLERS") -> dict[str, str]:
    pairs = [pair.strip() for pair in os.environ.get(variable, "").split(",") if pair.strip()]
    for pair in pairs:
        if not re.fullmatch(r"[^=\s]+=[\w.]+:[\w.]+", pair):
            raise ImproperlyConfigured(f"{variable}: expected NAME=package.module:function, not {pair!r}")
    return dict(pair.split("=") for pair in pairs)


def adviser_steps() -> dict[str, str]:
    steps = handlers("INTERLOCK_ADVISER_STEPS")
    for name in steps.keys() - {"reasoning", "reflection"}:
        raise ImproperlyConfigured(f"INTERLOCK_ADVISER_STEPS: expected reasoning or reflection, not {name!r}")
    return steps


def broker() -> str:
    url = os.environ.get("CELERY_BROKER_URL", "")
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (
            parts.scheme in ("redis", "rediss") and parts.port != 0 and re.fullmatch("/?[0-9]*", parts.path)
        ):
            return _with_certificate_checks(url) if parts.scheme == "rediss" else url
    raise ImproperlyConfigured(
        "CELERY_BROKER_URL: expected redis://HOST:PORT/0; leave it unset to run without Redis"
    )


def _with_certificate_checks(url: str) -> str:
    """Add the TLS options to a broker URL. Without them, kombu verifies no certificate."""
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"} | dict(parse_qsl(query))
    if not re.fullmatch("required|optional|none|CERT_(REQUIRED|OPTIONAL|NONE)", options["ssl_cert_reqs"]):
        raise ImproperlyConfigured("CELERY_BROKER_URL: expected ssl_cert_reqs to be required or none")
    return f"{address}?{urlencode(options)}"


def mail_server() -> tuple[str, int, bool, bool]:
    """Return the host, the port, and whether to use STARTTLS or implicit TLS. No host means no email."""
    host, starttls, tls = (
        os.environ.get("EMAIL_HOST", "").strip(),
        _flag("EMAIL_USE_TLS"),
        _flag("EMAIL_USE_SSL"),
    )
    port = os.environ.get("EMAIL_PORT") or ("465" if tls else "587" if starttls else "25")
    if not re.fullmatch(r"[\w.-]*|[0-9a-fA-F:]+", host):
        raise ImproperlyConfigured("EMAIL_HOST: expected a host's name alone, like smtp.example.com")
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536:
        raise ImproperlyConfigured(f"EMAIL_PORT: expected a number from 1 to 65535, not {port!r}")
    if starttls and tls:
        raise ImproperlyConfigured("EMAIL_USE_TLS: set this or EMAIL_USE_SSL, but not both")
    # A password is sent in clear only if the operator has turned STARTTLS off.
    protect = os.environ.get("EMAIL_HOST_PASSWORD") and not tls and not os.environ.get("EMAIL_USE_TLS")
    return host, int(port), starttls or bool(protect), tls


def mail_account(*, required: bool) -> tuple[str, str, str]:
    """Return the user, the password and the sender's address."""
    sender = os.environ.get("DEFAULT_FROM_EMAIL", "").strip()
    if required and not (sender.isprintable() and "@" in parseaddr(sender)[1]):
        raise ImproperlyConfigured("DEFAULT_FROM_EMAIL: with EMAIL_HOST, set a sender like rules@example.com")
    return os.environ.get("EMAIL_HOST_USER", ""), os.environ.get("EMAIL_HOST_PASSWORD", ""), sender


def _flag(name: str) -> bool:
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", "0", "false", "1", "true"):
        raise ImproperlyConfigured(f"{name}: expected true or false, not {text!r}")
    return text in ("1", "true")


def time_zone() -> str:
    name = os.environ.get("INTERLOCK_TIME_ZONE") or "UTC"
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ImproperlyConfigured(
            f"INTERLOCK_TIME_ZONE: expected a name like Europe/London, not {name!r}"
        ) from None


def choice(name: str, *choices: str) -> str:
    """Return the variable's value, which must be one of `choices`. The first is the default."""
    text = os.environ.get(name, "").strip().lower() or choices[0]
    if text not in choices:
        raise ImproperlyConfigured(f"{name}: expected one of {', '.join(choices)}, not {text!r}")
    return text


def metrics_token() -> str:
    token = os.environ.get("INTERLOCK_METRICS_TOKEN", "").strip()
    if token and len(token) < 20:
        raise ImproperlyConfigured("INTERLOCK_METRICS_TOKEN: expected at least 20 characters")
    return token


def single_sign_on() -> dict[str, Any]:
    """Return the OpenID Connect settings, or {} if there are none.

    Each of `roles` is a group, an agent's slug or `*`, and a role. The slug "" stands for the site.
    """
    names = ("issuer", "client_id", "client_secret", "roles", "groups_claim", "scopes")
    given = {name: os.environ.get(f"INTERLOCK_OIDC_{name.upper()}", "").strip() for name in names}
    if not any(given.values()):
        return {}
    for name in (name for name in names[:4] if not given[name]):
        raise ImproperlyConfigured(f"INTERLOCK_OIDC_{name.upper()}: single sign-on needs it too")
    if not re.fullmatch(
        r"(https://[^\s/@?#]+|http://(127\.0\.0\.1|localhost)(:\d+)?)(/[^\s?#]*)?", given["issuer"]
    ):
        raise ImproperlyConfigured(
            "INTERLOCK_OIDC_ISSUER: expected an address like https://login.example.com"
        )
    roles = []
    for pair in filter(None, map(str.strip, given["roles"].split(";"))):
        if not (found := re.fullmatch(rf"(.+?)\s*=\s*(?:(\*|[\w-]+):({_ROLES})|site)", pair)):
            raise ImproperlyConfigured(
                f"INTERLOCK_OIDC_ROLES: expected GROUP=AGENT:ROLE or GROUP=site, not {pair!r}"
            )
        roles.append((found[1], found[2] or "", found[3] or "site"))
    scopes = " ".join(dict.fromkeys(["openid", *(given["scopes"] or "email profile").split()]))
    # Google has no groups, so there people are named by their address or their Workspace's domain.
    usual = "email,hd" if given["issuer"].rstrip("/") == "https://accounts.google.com" else "groups"
    claims = [name.strip() for name in given.pop("groups_claim").split(",") if name.strip()] or usual.split(
        ","
    )
    return given | {
        "roles": roles,
        "groups_claims": claims,
        "scopes": scopes,
        "scopes_are_set": bool(given["scopes"]),
    }
