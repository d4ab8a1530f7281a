"""Asking an OpenID provider who someone is and which groups they are in, and saying why that failed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest

from rules_app import engine
from rules_app.integrations.checks import answered
from rules_app.outbound import why_unreachable

Claims = Mapping[str, Any]

_ADVICE = {
    "invalid_client": "Check INTERLOCK_OIDC_CLIENT_ID and INTERLOCK_OIDC_CLIENT_SECRET",
    "unauthorized_client": "Check the client's secret, and that it may use the authorization code flow",
    "invalid_scope": "Take the scope that it does not know out of INTERLOCK_OIDC_SCOPES",
    "access_denied": "The person declined, or is not assigned to the application",
    "mismatching_state": "The sign-in began in another browser or at another address, or was used already",
    "expired_token": "Check this server's clock",
}


@dataclass(frozen=True)
class Person:
    """`groups` is None if the provider did not list them, which is not the same as being in none."""

    claims: Claims
    groups: list[str] | None
    has_too_many_groups: bool = False


def client() -> Any:
    if not (config := settings.INTERLOCK_OIDC):
        raise Http404
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=config["client_id"],
        client_secret=config["client_secret"],
        server_metadata_url=f"{config['issuer'].rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": config["scopes"], "code_challenge_method": "S256", "default_timeout": 10},
    )


def offers_groups_scope(provider: Any) -> bool:
    """Whether to add the scope `groups`. Okta and Authelia need it, and Google rejects it."""
    config = settings.INTERLOCK_OIDC
    is_wanted = not config["scopes_are_set"] and "groups" in config["groups_claims"]
    return is_wanted and "groups" in (provider.load_server_metadata().get("scopes_supported") or ())


def person_returning(provider: Any, request: HttpRequest) -> Person:
    """Completes the sign-in. It passes on whatever the library's HTTP client and JOSE parser raise."""
    config = settings.INTERLOCK_OIDC
    issuer, names = config["issuer"].rstrip("/"), config["groups_claims"]
    expected = {"iss": {"essential": True, "values": [issuer, f"{issuer}/"]}, "sub": {"essential": True}}
    token = provider.authorize_access_token(request, claims_options=expected)
    claims = engine.scrub(dict(token["userinfo"]))
    found = _groups_in(claims, names)
    # Above 200 groups, Entra says where they can be read in place of listing them.
    left_out = {*claims.get("_claim_names", ()), *["groups"] * bool(claims.get("hasgroups"))}
    for source in (_userinfo, _access_token_claims):
        if found.keys() != set(names):
            more = engine.scrub(dict(source(provider, token)))
            found, claims = _groups_in(more, names) | found, more | claims
    if any(name in left_out and not found.get(name) for name in names):
        return Person(claims, None, has_too_many_groups=True)
    return Person(claims, [group for groups in found.values() for group in groups] if found else None)


def why_failed(error: Exception) -> str:
    """For the log. It has an error's code, but not the provider's description, which may repeat a secret."""
    from authlib.integrations.base_client import OAuthError

    if isinstance(error, OAuthError):
        claim = getattr(error.__cause__, "claim", "")
        why = f"the error is {engine.quote(error.error)}" + f", about the claim `{claim}`" * bool(claim)
        return ". ".join(filter(None, [why, _ADVICE.get(str(error.error))]))
    if (response := getattr(error, "response", None)) is not None:
        return f"{response.url.partition('?')[0]} {answered(response.status_code)}"
    if isinstance(error, OSError) and not isinstance(error, ValueError):
        return f"the provider could not be reached, because {why_unreachable(error)}"
    return f"the provider's answer could not be read ({type(error).__name__}). Check INTERLOCK_OIDC_ISSUER"


def _userinfo(provider: Any, token: Any) -> Claims:
    """The library checks that it is about the ID token's subject."""
    return provider.userinfo(token=token) if "userinfo_endpoint" in provider.load_server_metadata() else {}


def _access_token_claims(provider: Any, token: Any) -> Claims:
    """By default Keycloak puts roles only here. Most providers' tokens are opaque, or meant for others."""
    from joserfc import jwt
    from joserfc.errors import JoseError
    from joserfc.jwk import KeySet

    keys = KeySet.import_key_set(provider.fetch_jwk_set())
    try:
        claims = jwt.decode(token["access_token"], keys, algorithms=["RS256", "PS256", "ES256"]).claims
    except (JoseError, ValueError):
        return {}
    expected = {"iss": token["userinfo"]["iss"], "sub": token["userinfo"]["sub"], "azp": provider.client_id}
    return claims if all(claims.get(name) == value for name, value in expected.items()) else {}


def _groups_in(claims: Claims, names: list[str]) -> dict[str, list[str]]:
    """The values of those claims that are present. A dotted name may refer to a nested value."""
    found = {}
    for name in names:
        # Some providers let people type in any address.
        if name == "email" and claims.get("email_verified") not in (True, "true"):
            continue
        value: Any = claims
        for key in [name] if name in claims else name.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        if isinstance(value, list | str):
            found[name] = [value] if isinstance(value, str) else list(map(str, value))
    return found
