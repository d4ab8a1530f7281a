import json
from decimal import Decimal
from uuid import uuid4

import pytest

from rules_app import engine
from rules_app.errors import Refused
from rules_app.examples import EXPENSES
from rules_app.models import Agent, Request
from tests.agents import Gate, at_once, database_dump, person, publish, run_jobs, signed_in, words
from tests.language.model_server import understood
from tests.oversight.inbox.steps import approve, page_of, reject

FORM = "/my-requests/new/expenses/"
TRAIN = {"category": "travel", "amount": Decimal("84.20"), "receipt": True}


@pytest.fixture
def api(expenses):
    return Gate(expenses)


@pytest.fixture
def sam(expenses):
    return person("sam")


@pytest.fixture
def fay(expenses):
    return person("fay", expenses, "approver")


def claim(api, text="A train to Leeds", **more):
    return api.ok("requests", {"text": text, "context": {"employee": "sam"}} | more)


def fill(user, text="A train to Leeds", token=None, **fields):
    fields = {"category": "travel", "amount": "84.20", "receipt": "yes"} | fields
    data = {"text": text, "token": token or uuid4()} | {f"field:{name}": v for name, v in fields.items()}
    return signed_in(user).post(FORM, data, follow=True)


def newest():
    return {"request_id": str(Request.objects.latest("created_at").pk)}


def changed(change):
    document = engine.parse_json(engine.dump_json(engine.load(EXPENSES.rulebook).document))
    del document["scenarios"]
    change(document)
    publish(document, "expenses")


@pytest.mark.parametrize(
    ("fields", "status", "rule"),
    [
        (TRAIN, "awaiting_approval", "E4"),
        (TRAIN | {"category": "meals", "amount": 15}, "succeeded", "E3"),
        (TRAIN | {"amount": -3}, "replied", "E1"),
        (TRAIN | {"amount": None}, "asked", "E1"),
    ],
)
def test_the_table_decides_a_request_sent_to_the_api(api, payroll, fields, status, rule):
    answer = claim(api, fields=fields)
    assert (answer["status"], answer["decision"]["rule"]) == (status, rule)
    assert len(payroll.shop.effects) == (status == "succeeded")


def test_a_large_expense_takes_two_people_and_is_paid_once(api, payroll, expenses, fay):
    held = claim(api, "A new laptop", fields=TRAIN | {"amount": 2400})
    assert "A new laptop" in words(signed_in(fay).get(page_of(held, "expenses")))
    approve(held, fay)
    approve(held, person("gil", expenses, "approver"))
    assert "P1001" in api.get(held)["reply"]
    assert [effect.params["amount"] for effect in payroll.shop.effects] == [2400]


def test_with_no_model_a_category_is_read_from_the_text_and_a_field_wins(api):
    text, rest = "Please reimburse me for a software licence", {"amount": 40, "receipt": True}
    assert claim(api, text, fields=rest)["decision"]["params"]["category"] == "software"
    assert claim(api, text, fields=TRAIN)["decision"]["params"]["category"] == "travel"


def test_a_model_fills_the_fields_but_only_with_evidence(api, model):
    text, quotes = "A taxi for 30, receipt attached", {"category": "taxi", "receipt": "receipt attached"}
    for amount, status in ((30, "awaiting_approval"), (300, "asked")):
        values = {"category": "travel", "amount": amount, "receipt": True}
        model.script(understood("expense", quotes=quotes | {"amount": "30"}, **values))
        assert claim(api, text)["status"] == status


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"fields": {"amount": "12"}}, "fields.amount"),
        ({"fields": {"amont": 1}}, "did you mean `amount`"),
        ({"fields": {"employee": "eve"}}, "unknown field `employee`"),
        ({"fields": {"category": "\ud800\x00"}}, "fields.category"),
        ({"fields": {"\ud800": 1}}, "unknown field"),
        ({"fields": []}, "fields"),
        ({"intent": "leave"}, "unknown intent"),
        ({"context": {"employee": 5}}, "context.employee"),
        ({"requested_by": "a\x00"}, "requested_by"),
        ({"text": " "}, "text"),
    ],
)
def test_a_bad_request_names_its_fault_and_stores_nothing(api, body, named):
    response = api.send("requests", json.dumps({"text": "A train"} | body))
    assert (response.status_code, Request.objects.count()) == (400, 0)
    assert named in response.json()["error"]


def test_a_sensitive_field_is_masked_in_the_text_too(api):
    changed(lambda book: book["fields"].update(iban={"type": "string", "from": "user", "sensitive": True}))
    claim(api, "Pay it to GB29NWBK601613", fields=TRAIN | {"iban": "GB29NWBK601613"})
    assert "GB29NWBK601613" not in database_dump()


def test_a_requester_sees_what_came_of_the_form_and_nobody_else_does(sam, fay, payroll):
    page = fill(sam)
    assert "waiting for approval" in words(page)
    mine = page.redirect_chain[0][0]
    reject(newest(), fay, "Book it through the office.")
    assert "fay rejected it" in words(signed_in(sam).get(mine))
    assert "Book it through the office." in words(signed_in(sam).get(mine))
    assert "Amount 84.20" in words(signed_in(sam).get("/my-requests/"))
    assert signed_in(fay).get(mine).status_code == 404
    assert "by sam" in words(signed_in(fay).get(f"/audit/requests/{newest()['request_id']}/"))


def test_whoever_submitted_the_form_cannot_approve_it_even_for_someone_else(fay):
    changed(lambda book: book["fields"]["employee"].update({"from": "user"}))
    fill(fay, employee="sam")
    with pytest.raises(Refused, match="your own"):
        approve(newest(), fay)


def test_the_form_cannot_name_another_employee(sam, fay, payroll):
    fill(sam, employee="eve")
    approve(newest(), fay)
    assert payroll.shop.effects[0].params["employee"] == "sam"


def test_the_form_asks_for_what_is_missing_and_keeps_the_rest(sam):
    form = fill(sam, amount="").context["form"]
    assert form.errors["field:amount"] == ["How much did it cost?"]
    assert form["text"].value() == "A train to Leeds"
    assert "waiting for approval" in words(fill(sam, token=form["token"].value()))


@pytest.mark.parametrize("amount", ["NaN", "1e999999", "ten", "1" * 50])
def test_the_form_refuses_an_amount_that_is_none(sam, amount):
    assert fill(sam, amount=amount).context["form"].errors
    assert Request.objects.count() == 0


@pytest.mark.django_db(transaction=True)
def test_a_double_click_makes_one_request(sam, payroll):
    token = uuid4()
    pages = at_once(3, lambda _: fill(sam, token=token, category="meals", amount="9"))
    assert len({page.redirect_chain[0] for page in pages}) == len(payroll.shop.effects) == 1


def test_a_requester_confirms_where_the_rules_ask_and_can_call_it_off(sam, fay):
    changed(lambda book: book["rules"][3].update(confirm=True))
    mine, client = fill(sam).redirect_chain[0][0], signed_in(sam)
    assert "waiting for approval" in words(client.post(mine, {"answer": "yes"}, follow=True))
    assert "called off" in words(client.post(mine, {"answer": "no"}, follow=True))
    with pytest.raises(Refused, match="called this request off"):
        approve(newest(), fay)


def test_an_action_that_only_a_caller_can_run_is_claimed_or_not_granted_at_all(api, sam, fay):
    changed(lambda book: book["actions"]["ACT_REIMBURSE"].pop("run"))
    fill(sam)
    assert (approve(newest(), fay), api.claim(newest())["status"]) == ("ready", "granted")
    fill(sam, category="meals", amount="9")
    assert api.get(newest())["status"] == "failed"


@pytest.mark.parametrize(
    ("setting", "admitted"), [("", []), ("members", ["fay"]), ("everyone", ["sam", "fay"])]
)
def test_an_agent_says_who_may_use_its_form(sam, fay, setting, admitted):
    Agent.objects.update(takes_requests=setting)
    assert [user.username for user in (sam, fay) if fill(user).status_code == 200] == admitted


def test_a_request_that_is_not_understood_keeps_its_words(sam, model):
    changed(lambda book: book["intents"].update(leave={"examples": ["I need a day off"]}))
    model.script(understood(None))
    text = words(fill(sam, "What is for lunch?"))
    assert "not done I can only take expense claims" in text
    assert "What you asked for What is for lunch?" in text


def test_a_votes_tally_is_not_given_to_an_employee_as_the_reason_for_a_rejection(sam, fay):
    fill(sam)
    reject(newest(), fay, "No trains.")
    fill(sam)
    run_jobs()
    with pytest.raises(Refused, match="tally is no reason"):
        reject(newest(), fay, "The only earlier request was rejected.", saw_advice=True)
    assert reject(newest(), fay, "Still no trains.", saw_advice=True) == "rejected"


def test_an_employee_with_no_role_is_led_to_the_form_and_told_what_it_does_not_read(sam):
    assert "Make a request, or see its result" in words(signed_in(sam).get("/"))
    assert "are not read from your text" in words(signed_in(sam).get(FORM))


def test_a_missing_context_value_is_named(api):
    answer = api.ok("requests", {"text": "A train", "fields": TRAIN})
    assert (answer["status"], answer["decision"]["missing"]) == ("replied", ["employee"])
