"""`interlock connection add`."""

import argparse
import os

from . import CommandFailed, Subparsers, console_database

_OAUTH = ("token_url", "client_id", "scope", "audience", "secret_in_body")


def add_parser(commands: Subparsers) -> None:
    actions = commands.add_parser("connection").add_subparsers(required=True)
    parser = actions.add_parser("add", help="add a connection, or give an existing one a new address")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("url", metavar="URL")
    parser.add_argument(
        "--credential-from", metavar="VARIABLE", help="the environment variable that holds its credential"
    )
    parser.add_argument("--header", help="the header that carries the credential (default: Authorization)")
    parser.add_argument(
        "--html-404",
        action=argparse.BooleanOptionalAction,
        help='treat a 404 with an HTML or text body as the system\'s own answer of "not found"',
    )
    parser.add_argument("--remove-credential", action="store_true")
    parser.add_argument(
        "--header-from",
        action="append",
        default=[],
        type=_header_and_variable,
        metavar="HEADER=VARIABLE",
        help="a further header, and the environment variable that holds its value; may be repeated",
    )
    parser.add_argument(
        "--remove-header", action="append", default=[], metavar="HEADER", help="may be repeated"
    )
    parser.add_argument(
        "--post-lookups",
        action=argparse.BooleanOptionalAction,
        help="let lookups POST, for GraphQL and search; authors can then POST to any path here",
    )
    oauth = parser.add_argument_group("OAuth2 client credentials")
    address = oauth.add_mutually_exclusive_group()
    address.add_argument("--token-url", metavar="URL")
    address.add_argument("--no-oauth", dest="token_url", action="store_const", const="", help="turn it off")
    oauth.add_argument("--client-id", metavar="ID")
    oauth.add_argument(
        "--client-secret-from", metavar="VARIABLE", help="the environment variable that holds it"
    )
    oauth.add_argument("--scope", metavar="SCOPES", help="with spaces between them")
    oauth.add_argument("--audience")
    oauth.add_argument(
        "--secret-in-body",
        action=argparse.BooleanOptionalAction,
        help="send the ID and secret there, not as Basic",
    )
    parser.set_defaults(run=run)


def _header_and_variable(text: str) -> tuple[str, str]:
    header, _, variable = text.partition("=")
    if not header or not variable:
        raise argparse.ArgumentTypeError("write it like X-Tenant=SHOP_TENANT")
    return header, variable


def _secret_in(variable: str) -> str:
    if not os.environ.get(variable):
        raise CommandFailed(f"the environment variable {variable} is not set", 2)
    return os.environ[variable]


def run(options: argparse.Namespace) -> int:
    credential = "" if options.remove_credential else None
    if options.credential_from:
        credential = _secret_in(options.credential_from)
    headers = [(name, "") for name in options.remove_header]
    headers += [(name, _secret_in(variable)) for name, variable in options.header_from]
    oauth = {name: value for name in _OAUTH if (value := getattr(options, name)) is not None}
    if options.client_secret_from:
        oauth["client_secret"] = _secret_in(options.client_secret_from)
    with console_database() as actor:
        from rules_app.integrations.connections.services import point_connection

        connection = point_connection(
            actor=actor,
            name=options.name,
            base_url=options.url,
            header=options.header,
            credential=credential,
            headers=headers,
            oauth=oauth,
            html_404=options.html_404,
            post_lookups=options.post_lookups,
        )
    print(f"The connection {connection.name} goes to {connection.base_url}.")
    return 0
