import json

import pytest

from rules_app.models.adviser import Adviser, Embedding
from rules_app.oversight.adviser.services import configure
from tests.agents import run_jobs
from tests.language.model_server import Reply, error
from tests.oversight.adviser.cases import advice_on, decide, hold


def use(agent, name):
    configure(agent=agent, actor="bo", values={"embedding_model": name, "uses_model": False})


def test_precedents_are_found_by_the_providers_vectors(agent, wise):
    use(agent, "small")
    decide(hold(agent, words="banana"), "approve")
    decide(hold(agent, words="voodoo"), "reject")
    advice = advice_on(hold(agent, words="papaya"))
    assert (advice.embedding_model, advice.problem, advice.answer) == ("small", "", "approve")
    assert wise.requests[0].body == {"model": "small", "input": ["voodoo", "banana", "papaya"]}


def test_a_change_of_model_indexes_again_and_never_mixes_vectors(agent, wise):
    for _ in range(20):
        decide(hold(agent, words="banana"), "approve")
    use(agent, "small")
    run_jobs()
    (before,) = set(Embedding.objects.values_list("space", flat=True))
    use(agent, "other")
    meanwhile = advice_on(hold(agent, words="banana"))
    assert "still being indexed" in meanwhile.problem
    assert (meanwhile.embedding_model, meanwhile.answer) == ("", "approve")
    run_jobs()
    assert Embedding.objects.exclude(space=before).count() == Embedding.objects.count() == 20
    assert advice_on(hold(agent)).embedding_model == "other"
    use(agent, "")
    run_jobs()
    assert not Embedding.objects.exists()


def test_a_model_whose_vectors_change_length_is_indexed_again(agent, wise):
    use(agent, "small")
    decide(hold(agent), "approve")
    advice_on(hold(agent))
    wise.script(Reply(json.dumps({"data": [{"embedding": [1, 2]}]})))
    assert "still being indexed" in advice_on(hold(agent)).problem
    run_jobs()
    assert advice_on(hold(agent)).problem == ""


@pytest.mark.parametrize(
    "reply",
    [
        error(404),
        Reply("<html>"),
        *(
            Reply(f'{{"data": [{{"embedding": [1, 1]}}, {{"embedding": {vector}}}]}}')
            for vector in ("[0, 0]", "[NaN, 1]", "[1]", '"AAAA"', "null", "[1e999, 1]", "[[1], [1]]")
        ),
    ],
)
def test_bad_vectors_leave_the_built_in_similarity_and_say_so(agent, model, reply):
    model.script(reply, phrasing=[])
    decide(hold(agent), "reject")
    use(agent, "small")
    advice = advice_on(hold(agent))
    assert advice.answer == "reject" and "without the embedding model" in advice.problem
    run_jobs()
    assert Adviser.of(agent.pk).indexing_problem and not Embedding.objects.exists()
