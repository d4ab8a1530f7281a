from rules_app.gate.late_masks import mask_earlier_steps
from rules_app.models import Request
from rules_app.models.adviser import Advice, Embedding, Example, Lesson
from rules_app.oversight.adviser.lessons import in_use
from rules_app.oversight.adviser.services import configure
from rules_app.oversight.inbox.verdicts import give_verdict
from rules_app.oversight.privacy.retention import set_retention
from tests.agents import database_dump, run_jobs
from tests.oversight.adviser.cases import advice_on, decide, hold
from tests.oversight.privacy.traces import days_pass, erase, everything


def reject(agent, user, place):
    advice_on(request := hold(agent, words=f"a trip to {place}", employee=f"emp-{len(place)}"))
    explanation = f"{place} " + "x" * 250
    give_verdict(request_id=request.pk, user=user, answer="reject", explanation=explanation, saw_advice=True)
    run_jobs()


def test_erasing_a_customer_reaches_their_example_vector_advice_and_merged_lesson(agent, boss, wise):
    configure(agent=agent, actor="bo", values={"lesson_tokens": 200, "embedding_model": "small"})
    for place in ("Zanzibar", "Oslo", "Leeds", "Berlin"):
        reject(agent, boss, place)
    assert "Merged: " in in_use(agent.pk).first().text and "Zanzibar" in in_use(agent.pk).first().text
    erase(agent, "emp-8")
    assert "zanzibar" not in everything()
    assert Example.objects.count() == Embedding.objects.count() == Advice.objects.count() == 3
    assert "Oslo" in " ".join(in_use(agent.pk).values_list("text", flat=True))


def test_retention_takes_what_was_learnt_with_the_request(agent, boss, wise, monkeypatch):
    configure(agent=agent, actor="bo", values={"embedding_model": "small"})
    reject(agent, boss, "Zanzibar")
    days_pass(monkeypatch, 11)
    reject(agent, boss, "Oslo")
    set_retention(actor="root", agent=agent, days=10)
    run_jobs()
    assert "zanzibar" not in everything()
    assert [one.objects.count() for one in (Example, Embedding, Lesson, Advice)] == [1, 1, 1, 1]


def test_anothers_example_and_its_lesson_lose_only_the_mention(agent, boss, wise):
    configure(agent=agent, actor="bo", values={"embedding_model": "small"})
    reject(agent, boss, "Oslo with Nora Quist")
    before = Embedding.objects.get().vector
    erase(agent, "emp-99", "Nora Quist")
    assert "quist" not in everything()
    assert Example.objects.get().text == "a trip to Oslo with [erased]"
    assert "Oslo with [erased]" in Lesson.objects.get().text
    assert Embedding.objects.get().vector != before


def test_a_value_that_proves_sensitive_goes_from_lessons_and_reports(agent, boss, wise):
    configure(agent=agent, actor="bo", values={"lesson_tokens": 200, "embedding_model": "small"})
    for place in ("Zanzibar", "Oslo", "Leeds", "Berlin"):
        reject(agent, boss, place)
    assert Lesson.objects.filter(example=None, text__contains="Zanzibar").exists()
    Advice.objects.update(report="It is like the trip to Zanzibar.")
    mask_earlier_steps(Request.objects.earliest("created_at"), ["Zanzibar"])
    run_jobs()
    assert "Zanzibar" not in database_dump()
    assert Example.objects.count() == Embedding.objects.count() == 4


def test_it_goes_from_an_example_though_no_event_held_it(agent):
    decide(request := hold(agent, words="a trip to Zanzibar"), "approve")
    mask_earlier_steps(request, ["Zanzibar"])
    assert "Zanzibar" not in database_dump() and "a trip to" in Example.objects.get().text
