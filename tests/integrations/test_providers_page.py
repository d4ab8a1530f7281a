import pytest
from django.core.exceptions import ImproperlyConfigured

from console.startup import environment
from rules_app import health
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Process, Provider
from rules_app.worker.heartbeat import beat
from tests.agents import last_change, person, signed_in, words
from tests.language import model_server
from tests.language.model_server import ModelServer, error, understood

FORM = {"name": "Main", "model": "m", "retention": "None", "enabled": "on", "secret": "sk-hush"}


@pytest.fixture
def root(db):
    return signed_in(person("root", is_superuser=True))


def test_choosing_a_service_is_enough_and_the_address_follows_it(root):
    root.post("/providers/new/", FORM | {"preset": "groq"})
    provider = Provider.objects.get()
    assert provider.base_url == "https://api.groq.com/openai/v1"
    changed = FORM | {"preset": "anthropic", "base_url": provider.base_url}
    assert "Enter the key again" in words(root.post(f"/providers/{provider.pk}/", changed | {"secret": ""}))
    root.post(f"/providers/{provider.pk}/", changed)
    assert [endpoint.base_url for endpoint in endpoints()] == ["https://api.anthropic.com/v1"]


def test_options_are_sent_recorded_and_shown_again(root):
    options = {"timeout": "9", "token_cap": "700", "temperature": "0", "extra_body": '{"top_p": 0.5}'}
    with ModelServer(model_server.words('{"ready": true}'), error(429, code="insufficient_quota")) as server:
        form = FORM | options | {"base_url": f"{server.url}/chat/completions?api-version=9", "test": ""}
        assert "The provider Main works: m answered in" in words(
            root.post("/providers/new/", form, follow=True)
        )
        assert "token_cap" in str(last_change())
        page = root.post(f"/providers/{Provider.objects.get().pk}/", form, follow=True)
    assert "quota or credit is used up" in words(page)
    shown = {name: page.context["form"][name].value() for name in options}
    assert shown == options | {"timeout": 9, "token_cap": 700, "temperature": 0}
    request = server.requests[0]
    assert request.path.endswith("/v1/chat/completions?api-version=9")
    assert (request.body["top_p"], request.body["max_completion_tokens"]) == (0.5, 700)


def test_each_provider_in_the_list_can_be_tested_and_its_key_is_not_repeated(root, settings):
    with ModelServer(
        error(401, "Incorrect API key: sk-hush"), model_server.words('{"ready": true}')
    ) as server:
        root.post("/providers/new/", FORM | {"base_url": server.url})
        test = f"/providers/{Provider.objects.get().pk}/test/"
        page = words(root.post(test, follow=True))
        assert "it does not accept the API key" in page and "hush" not in page
        settings.INTERLOCK_MODEL = {"base_url": server.url, "api_key": "", "model": "other"}
        assert "environment works" in words(root.post("/providers/environment/test/", follow=True))
        server.script(error(404, "Not here"))
        assert "because it answered 404: it has nothing at this address" in words(
            root.post(test, follow=True)
        )
        Provider.objects.update(api_key="under another key")
        assert "Enter it again" in words(root.post(test, follow=True))


def test_a_bad_input_is_explained(root):
    for given, why in [
        ({"preset": "azure"}, "Enter the address"),
        ({"base_url": "https://example.com/v1?api-key=abc"}, "Keep the key out"),
        ({"base_url": "example.com"}, "must look like"),
        ({"temperature": "warm"}, "valid number"),
        ({"temperature": "3"}, "less than or equal to 2"),
        ({"timeout": "0"}, "greater than 0"),
        ({"key_header": "Host"}, "can carry a key"),
        ({"extra_body": "{"}, "not valid JSON"),
        ({"extra_body": '{"a": "\\ud800"}'}, "one JSON object"),
        ({"extra_body": '{"stream": true}'}, "Leave out stream"),
    ]:
        assert why in words(root.post("/providers/new/", FORM | {"preset": "openai"} | given))
    assert not Provider.objects.exists()


def test_an_outage_is_on_status_and_in_the_filter_and_the_question_still_waits(root, gate, model):
    health.calls.clear()
    quota = error(429, "You exceeded your current quota.", code="insufficient_quota")
    model.script(understood("refund"), quota, understood("refund", order_id="A1001"))
    gate.say("I want a refund")
    answer = gate.say("A1001")
    beat(Process.Role.SERVER)
    assert "429 (insufficient_quota): its quota or credit is used up." in words(root.get("/status/"))
    listed = root.get("/audit/requests.jsonl?reason=model_unavailable").getvalue().decode()
    assert (answer["request_id"] in listed, listed.count("\n")) == (True, 1)
    assert gate.say("A1001")["status"] == "awaiting_confirmation"
    assert "field_just_asked_for" in model.requests[-1].text


def test_the_environment_takes_the_same_options(monkeypatch):
    monkeypatch.setenv("INTERLOCK_MODEL", "m")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("INTERLOCK_MODEL_OPTIONS", '{"preset": "groq", "timeout": 5}')
    configured = environment.model()
    assert (configured["base_url"], configured["options"].timeout) == ("https://api.groq.com/openai/v1", 5)
    for text, why in [
        ("{", "JSON"),
        ('{"preset": "x"}', "one of openai"),
        ('{"preset": "azure"}', "BASE_URL"),
    ]:
        monkeypatch.setenv("INTERLOCK_MODEL_OPTIONS", text)
        with pytest.raises(ImproperlyConfigured, match=why):
            environment.model()
