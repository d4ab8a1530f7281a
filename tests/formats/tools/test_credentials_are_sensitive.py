from tests.formats.tools.definitions import function, imported

TEXT = {"type": "string"}


def test_an_argument_that_is_named_like_a_credential_is_sensitive():
    secrets = {"token", "Authorization", "cookie", "privateKey", "credential", "refresh_token"}
    others = {"page_token": TEXT, "author": TEXT, "max_tokens": {"type": "integer"}}
    fields = imported([function("sync", **dict.fromkeys(secrets, TEXT), **others)]).rulebook.catalog.fields
    assert {spec.argument or name for name, spec in fields.items() if spec.sensitive} == secrets
