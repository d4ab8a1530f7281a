"""Parsing and rendering JSON with exact numbers, under a limit on the size of a request."""

from typing import IO, Any

from django.conf import settings
from rest_framework.exceptions import APIException, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from rules_app import engine


class TooLarge(APIException):
    status_code = 413
    default_code = "too_large"


class ExactJSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        most = getattr(parser_context["view"], "body_bytes", settings.INTERLOCK_BODY_BYTES)
        if int(parser_context["request"].META["CONTENT_LENGTH"]) > most:
            raise TooLarge(f"The body is larger than {most:,} bytes.")
        try:
            return engine.parse_json(stream.read())
        except engine.InvalidValue as error:
            raise ParseError(f"The body cannot be read: {error}.") from None


class ExactJSONRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        return engine.dump_json(data).encode(errors="replace")


class OnlyJSON(DefaultContentNegotiation):
    """Always responds with JSON, whatever the `Accept` header says."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        plain = request.content_type == ExactJSONParser.media_type
        return parsers[0] if plain else super().select_parser(request, parsers)

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
