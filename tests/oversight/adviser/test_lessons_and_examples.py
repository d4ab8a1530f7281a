import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Embedding, Example, Lesson
from rules_app.oversight.adviser.lessons import in_use
from rules_app.oversight.adviser.removal import forget_examples
from rules_app.oversight.adviser.services import configure, set_retired, token_of
from tests.agents import database_dump, last_change, publish, run_jobs, words
from tests.oversight.adviser.cases import advice_on, claims, corrected, decide, hold, wisely


def url(name, *more):
    return reverse(name, args=["claims", *more])


def texts(agent):
    return list(in_use(agent.pk).values_list("text", flat=True))


@pytest.fixture
def merged(agent, wise):
    """Six corrections, of which the first have been merged."""
    configure(agent=agent, actor="bo", values={"lesson_tokens": 200, "embedding_model": "small"})
    examples = [corrected(agent, f"Secret{number} " + "x" * 150) for number in range(6)]
    assert "Secret0" in texts(agent)[0] and texts(agent)[0].startswith("Merged")
    return examples


def test_a_lesson_is_edited_and_retired_on_record_but_its_words_are_not_recorded(
    agent, wise, browser_of_boss
):
    lesson = corrected(agent, "No gifts.").lessons.get()
    assert "pat's correction" in words(browser_of_boss.get(url("lessons")))
    form = {"text": "Gifts to 4111111111111111 are out.", "token": token_of(lesson)}
    browser_of_boss.post(url("lesson", lesson.pk), form)
    assert last_change()["summary"] == f"Edited the adviser's {lesson}" and "Gifts" not in str(last_change())
    assert advice_on(hold(agent)).lessons.get().text.startswith("Gifts to [masked:")
    stale = browser_of_boss.post(url("lesson", lesson.pk), form | {"text": "Mine."})
    assert "Someone changed this" in words(stale) and "Mine." in words(stale)
    assert token_of(Lesson.objects.get()) in stale.content.decode()
    browser_of_boss.post(url("retire-lesson", lesson.pk))
    assert last_change()["summary"].startswith("Retired") and not advice_on(hold(agent)).lessons.exists()
    browser_of_boss.post(url("retire-lesson", lesson.pk), {"undo": ""})
    assert len(texts(agent)) == 1


def test_an_edited_example_gives_its_new_answer_and_new_lessons(agent, wise, browser_of_boss):
    example = corrected(agent, "No gifts.")
    form = {"answer": "approve", "explanation": "Small gifts are fine.", "token": token_of(example)}
    browser_of_boss.post(url("example", example.pk), form)
    assert last_change()["changes"][0]["after"]["answer"] == "approve"
    run_jobs()
    assert texts(agent) == ["Learnt: Small gifts are fine."]
    assert advice_on(hold(agent)).precedents.get().answer == "approve"


def test_a_retired_example_is_no_precedent_and_its_lessons_leave_a_merged_one(agent, merged):
    set_retired(row=merged[0], actor="bo", retired=True)
    run_jobs()
    assert "Secret0" not in str(texts(agent)) and "Secret1" in str(texts(agent))
    assert advice_on(hold(agent)).precedents.exclude(example=merged[0]).count() == 5


def test_forgetting_an_example_reaches_its_vector_its_lessons_merged_or_not_and_advice_that_used_it(
    agent, merged
):
    assert Embedding.objects.filter(pk=merged[0].pk).exists()
    forget_examples(Example.objects.filter(pk=merged[0].pk))
    assert "Secret0" not in database_dump() and not Embedding.objects.filter(pk=merged[0].pk).exists()
    assert all(f"Secret{number}" in str(texts(agent)) for number in range(1, 6))
    later = Advice.objects.get(pk=merged[1].request_id)
    assert (later.report, later.explanation, later.answer) == ("", "", "approve")
    assert advice_on(hold(agent)).precedents.count() == 5


def test_the_parts_of_a_retired_merged_lesson_do_not_come_back(agent, merged):
    set_retired(row=in_use(agent.pk).first(), actor="bo", retired=True)
    before = texts(agent)
    forget_examples(Example.objects.filter(pk=merged[0].pk))
    assert texts(agent) == before


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("step", ["advice", "reflection"])
def test_nothing_is_kept_of_an_example_that_is_erased_while_the_model_reads_it(agent, wise, step):
    def erasing(body):
        forget_examples(Example.objects.all())
        connection.close()
        return wisely(body)

    advice_on(request := hold(agent))
    decide(request, "reject", "Secret.")
    wise.script(erasing)
    if step == "advice":
        assert advice_on(hold(agent)).state == "pending"
    else:
        run_jobs()
    assert "Secret." in wise.requests[-1].text and "Secret." not in database_dump()


def test_learning_never_raises_nor_spoils_the_verdicts_transaction(agent):
    request = hold(agent)
    with transaction.atomic():
        assert decide(request, "maybe") is None
        assert decide(request, "approve", "a\0b\ud800").explanation == "a\ufffdb\ufffd"
        assert decide(request, "reject").answer == "approve"
    broken = hold(agent)
    Request.objects.filter(pk=broken.pk).update(encrypted="junk")
    assert decide(Request.objects.get(pk=broken.pk), "approve") is None


def test_advice_that_fails_says_so_and_stops_polling(agent, browser_of_boss):
    request = hold(agent)
    Request.objects.filter(pk=request.pk).update(encrypted="junk")
    assert advice_on(request).state == "failed"
    page = browser_of_boss.get(url("advice", request.pk))
    assert "decide without it" in words(page) and b"hx-trigger" not in page.content


def test_another_agents_rows_cannot_be_reached_through_this_one(agent, wise, browser_of_boss):
    example = corrected(publish(claims(), "other"), "Theirs.")
    lesson = example.lessons.get()
    for name, pk in (("example", example.pk), ("lesson", lesson.pk), ("advice", example.request_id)):
        assert browser_of_boss.get(url(name, pk)).status_code == 404
    for name, pk in (("retire-example", example.pk), ("reflect", example.pk), ("retire-lesson", lesson.pk)):
        assert browser_of_boss.post(url(name, pk)).status_code == 404
    assert all("Theirs" not in words(browser_of_boss.get(url(name))) for name in ("lessons", "examples"))


def test_settings_are_checked_and_recorded(agent, wise, browser_of_boss):
    form = {"lesson_tokens": 500, "model": "larger", "approval_criteria": "Be kind."}
    assert "Choose the provider" in words(browser_of_boss.post(url("adviser-settings"), form))
    browser_of_boss.post(url("adviser-settings"), form | {"provider": " none"})
    adviser = Adviser.of(agent.pk)
    assert (adviser.uses_model, adviser.model, adviser.lesson_tokens) == (False, "", 500)
    assert last_change()["changes"][0]["after"]["approval_criteria"] == "Be kind."


def test_the_overview_charts_agreement_beside_guessing(agent, wise, browser_of_boss):
    for number in range(20):
        advice_on(request := hold(agent))
        decide(request, "reject" if number < 6 else "approve")
    page = browser_of_boss.get(url("adviser"))
    assert "Agreed with staff 70% 14 of its last 20" in words(page)
    assert [point.title.split(": ")[1] for point in page.context["figures"].agreement.points] == [
        "4 of 10",
        "10 of 10",
    ]


def test_no_page_asks_more_queries_for_more_rows(agent, wise, browser_of_boss):
    def queries():
        advice_on(request := hold(agent))
        with CaptureQueriesContext(connection) as asked:
            for page in (url("adviser"), url("lessons"), url("examples"), url("advice", request.pk)):
                assert browser_of_boss.get(page, {"page": "x", "q": "o"}).status_code == 200
        return len(asked)

    corrected(agent, "No.")
    few = queries()
    for _ in range(4):
        corrected(agent, "No more.")
    assert queries() == few
