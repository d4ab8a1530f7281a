import re

import pytest

from tests.agents import document_of, person, signed_in, words
from tests.authoring.simulator.test_chatting import Chat
from tests.authoring.simulator.test_simulating import BY_HAND
from tests.open_forms import OpenForm


class Simulator:
    def __init__(self, version, user, query=""):
        self.version = version
        self.inputs = OpenForm(signed_in(user), version.url("simulator") + query, "scenario_name")

    def run(self, inputs):
        self.page = self.inputs.fill(**inputs | {"run": ""}).send()
        self.inputs = self.inputs.shown_again(self.page)
        return self

    def save(self, name, **more):
        form = OpenForm(self.inputs.client, self.page, self.version.url("save-scenario"))
        return form.fill(**self.inputs.values, name=name, **more).send()


def totals(draft, name):
    return [one["given"]["facts"]["total"] for one in document_of(draft)["scenarios"] if one["name"] == name]


def stamp_on(response):
    return re.search('name="replaces" value="(.*?)"', response.text)[1]


@pytest.fixture
def bob(desk):
    return person("bob", desk, "author")


@pytest.mark.parametrize("change", [{"field:total": "900"}, {"intent": "track"}, {"mode": "live"}])
def test_a_run_is_not_saved_once_an_input_has_changed(draft, author, change):
    simulator = Simulator(draft, author).run(BY_HAND)
    simulator.inputs.fill(**change)
    assert "An input has changed" in words(simulator.save("Case"))
    assert totals(draft, "Case") == []
    simulator.run(BY_HAND | {"mode": "hand", "field:total": "901"}).save("Case")
    assert totals(draft, "Case") == [901]


def test_a_name_in_use_is_replaced_only_once_its_scenario_has_been_shown(draft, author, bob):
    Simulator(draft, bob).run(BY_HAND | {"field:total": "111"}).save("Case")
    mine = Simulator(draft, author).run(BY_HAND | {"field:total": "222"})
    asked = mine.save("Case")
    assert re.search("already a scenario.*Yours.*222.*The existing scenario.*111", words(asked))
    assert totals(draft, "Case") == [111]
    mine.save("Case", replaces=stamp_on(asked))
    assert totals(draft, "Case") == [222]


def test_an_opened_scenario_is_saved_over_unless_someone_changed_it_meanwhile(draft, author, bob):
    Simulator(draft, bob).run(BY_HAND).save("Case")
    query = f"?scenario={len(document_of(draft)['scenarios'])}"
    first, second = (Simulator(draft, user, query) for user in (bob, author))
    assert "Saved the scenario" in words(first.run({"field:total": "111"}).save("Case"))
    assert "already a scenario" in words(second.run({"field:total": "222"}).save("Case"))
    assert totals(draft, "Case") == [111]


def test_a_conversation_does_not_replace_a_scenario_of_its_name_unasked(draft, author):
    Simulator(draft, author).run(BY_HAND | {"field:total": "111"}).save("Case")
    chat = Chat(draft, author)
    chat.say("I want a refund")
    assert "already a scenario" in chat.save("Case")
    assert totals(draft, "Case") == [111]


def test_an_input_of_several_lines_has_not_changed_by_being_sent_again(draft, author):
    Simulator(draft, author).run(BY_HAND | {"field:note": "One\r\nTwo"}).save("Case")
    assert len(totals(draft, "Case")) == 1
