"""The routes for a `draft` key: pulling a rulebook, and making a draft from a rulebook or from tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from rules_app import engine, formats
from rules_app.authoring.imports.pushes import Drafted, Stale, actor_of, draft_tools, is_known, push_rulebook
from rules_app.authoring.versions.downloads import remember
from rules_app.errors import Refused
from rules_app.formats import tools
from rules_app.formats.exchange import read_mark
from rules_app.models import ApiKey

from .base_views import ERRORS, KeyView
from .fields import Anything, Strict, Values


def _source() -> serializers.CharField:
    return serializers.CharField(
        required=False, max_length=200, help_text="What to call it in the change log, such as a file's name."
    )


class PullSerializer(Strict):
    version = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    digest = serializers.RegexField(r"^[0-9a-f]{64}$", required=False)


class PulledSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField()
    status = serializers.CharField()
    known = serializers.BooleanField(help_text="Whether a version or a push had the `digest` that was given.")
    rulebook = Values(help_text=f"Its `{engine.MARK_KEY}` tells a later push which version it started from.")


class PushSerializer(Strict):
    rulebook = Values()
    source = _source()  # type: ignore[assignment]
    force = serializers.BooleanField(default=False, help_text="Take it as it is, though it undoes changes.")


class ToolsSerializer(Strict):
    tools = Anything(help_text="A list of tools, a `tools/list` result or an OpenAPI document, or its text.")
    only = serializers.ListField(child=serializers.CharField(), default=list, help_text="The tools to take.")
    source = _source()  # type: ignore[assignment]


class DraftedSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(allow_null=True, help_text="The version that has these rules.")
    status = serializers.CharField(allow_null=True)
    created = serializers.BooleanField(help_text="False if it is the live version, or an earlier draft.")
    url = serializers.CharField(allow_null=True, help_text="Its review page.")
    added = serializers.ListField(child=serializers.CharField(), help_text="The tools that were added.")
    notes = serializers.ListField(child=serializers.CharField())


class Declined(APIException):
    def __init__(self, status: int, code: str, refusal: Refused) -> None:
        super().__init__("\n  ".join(refusal.lines))
        self.status_code, self.default_code = status, code


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except engine.InvalidRulebook as error:
        refusal = Refused("It is not a valid rulebook:", tuple(map(str, error.problems)))
        raise Declined(400, "invalid", refusal) from None
    except Stale as refusal:
        raise Declined(409, "stale", refusal) from None
    except Refused as refusal:
        raise Declined(409, "refused", refusal) from None


class DraftView(KeyView):
    scope = ApiKey.Scope.DRAFT
    body_bytes = engine.MAX_FILE_BYTES

    def respond(self, drafted: Drafted) -> Response:
        version, site = drafted.version, settings.INTERLOCK_URL or self.request.build_absolute_uri("/")
        return Response(
            {
                "version": version and version.number,
                "status": version and version.status,
                "created": drafted.created,
                "url": version and site.rstrip("/") + version.url("review"),
                "added": drafted.added,
                "notes": drafted.notes,
            }
        )


class Rulebook(DraftView):
    """The rulebook of the live version, or of the one named, to edit and push back."""

    @extend_schema(
        "pull_rulebook",
        [
            OpenApiParameter("version", int),
            OpenApiParameter("digest", description="Of the caller's own copy."),
        ],
        responses={200: PulledSerializer} | ERRORS,
        tags=["drafts"],
    )
    def get(self, request: ApiRequest, slug: str) -> Response:
        agent, query = self.key.agent, PullSerializer().run_validation(request.query_params.dict())
        number = query.get("version")
        version = agent.versions.filter(number=number).first() if number else agent.live
        if version is None:
            lacking = "version with this number" if number else "live version"
            newest = agent.versions.order_by("-number").first()
            hint = f" Ask for one by number: the newest is {newest.number}." if newest else ""
            raise NotFound(f"This agent has no {lacking}.{hint}")
        mark, document = remember(version, None)
        facts = {"version": version.number, "status": version.status}
        known = "digest" in query and is_known(agent, query["digest"])
        return Response(facts | {"known": known, "rulebook": formats.with_mark(document, mark)})


class Drafts(DraftView):
    """Makes a draft of a rulebook, unless the live version or an open draft has the same rules."""

    @extend_schema(
        "push_rulebook", request=PushSerializer, responses={200: DraftedSerializer} | ERRORS, tags=["drafts"]
    )
    def post(self, request: ApiRequest, slug: str) -> Response:
        body = PushSerializer().run_validation(request.data)
        with _refusals():
            drafted = push_rulebook(
                key=self.key,
                rulebook=engine.build(body["rulebook"]),
                mark=read_mark(body["rulebook"].get(engine.MARK_KEY)),
                origin=f"a push of {body.get('source', 'a rulebook')}",
                force=body["force"],
            )
        return self.respond(drafted)


class ToolDrafts(DraftView):
    """Makes a draft of the live version plus the tools that it lacks."""

    @extend_schema(
        "push_tools", request=ToolsSerializer, responses={200: DraftedSerializer} | ERRORS, tags=["drafts"]
    )
    def post(self, request: ApiRequest, slug: str) -> Response:
        body = ToolsSerializer().run_validation(request.data)
        text = body["tools"] if isinstance(body["tools"], str) else engine.dump_json(body["tools"])
        try:
            toolset = tools.read_tools(text.encode(errors="replace"))
            offered = toolset.named(body["only"])
        except engine.InvalidValue as error:
            raise Declined(400, "invalid", Refused(f"Nothing was imported: {error}.")) from None
        with _refusals():
            drafted = draft_tools(
                agent=self.key.agent,
                offered=offered,
                actor=actor_of(self.key),
                origin=f"the tools of {body.get('source', 'a push')}",
                editors=self.key.authors.all(),
            )
        drafted.notes[:0] = toolset.notes
        return self.respond(drafted)
