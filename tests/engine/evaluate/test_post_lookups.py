from decimal import Decimal

import pytest

from rules_app import engine, formats
from rules_app.gate.versions.bridge import bridge

QUERY = "query($id: ID!) {order(id: $id) {total customer {id}}}"


def book(post="/graphql", **lookup):
    return {
        "fields": {
            "id": {"type": "string", "from": "user"},
            "sizes": {"type": "list", "items": {"type": "number"}, "from": "user", "optional": True},
            "total": {"type": "number", "from": "state", "expr": "order.total"},
        },
        "lookups": {"order": {"connection": "shop", "post": post} | lookup},
        "actions": {
            "ACT_PAY": {"level": "irreversible", "run": {"connection": "shop", "post": "/pay/{id}"}},
        },
        "rules": [{"id": "R1", "when": {"total": {"lt": 5}}, "action": "ACT_PAY"}],
    }


def calls_of(document, **entities):
    seen = []

    def fetch(calls):
        seen.extend(calls)
        return [{"total": 1}] * len(calls)

    engine.build(document).evaluate(engine.Situation("pay", entities), engine.World(fetch))
    return seen


def bodies_of(document, **entities):
    return [engine.parse_json(call.post.written) for call in calls_of(document, **entities)]


def test_values_keep_their_types_and_other_texts_stay_as_written():
    body = {"term": {"id": "{id}"}, "sizes": "{sizes}", "raw": '{"a":{"b":1}}', "like": "a{3}", "n": 5}
    given = {"id": '"} {sizes}', "sizes": [Decimal("0.1"), 2]}
    expected = body | {"term": {"id": given["id"]}, "sizes": given["sizes"]}
    assert bodies_of(book("/search", body=body), **given) == [expected]


def test_a_graphql_query_is_sent_as_written_though_it_selects_a_fields_name():
    document = book(body={"query": QUERY, "variables": {"id": "{id}"}})
    assert bodies_of(document, id="A1") == [{"query": QUERY, "variables": {"id": "A1"}}]
    assert str(calls_of(document, id="A1")[0]) == 'shop: POST /graphql {"id": "A1"}'
    document = engine.rename(engine.build(document).document, "fields", "id", "code")
    assert document["lookups"]["order"]["body"] == {"query": QUERY, "variables": {"id": "{code}"}}


def test_each_gives_one_body_for_each_element():
    document = book("/search", body={"size": "{each}"}, each="sizes")
    assert bodies_of(document, sizes=[1, 2, 1]) == [{"size": 1}, {"size": 2}]


def test_a_value_that_is_a_graphql_operation_is_never_sent_as_the_query():
    document = book("/api", body={"query": "{id}"})
    assert bodies_of(document, id="red shoes") == [{"query": "red shoes"}]
    assert bodies_of(document, id="mutation { pay }") == bodies_of(document, id="{ users { card } }") == []


@pytest.mark.parametrize(
    ("lookup", "words"),
    [
        ({"body": {"query": "mutation { pay }"}}, "`mutation` is not a lookup"),
        ({"post": "/api", "body": {"query": "# reads\n mutation M { pay }"}}, "`mutation` is not"),
        ({"post": "/api", "body": {"query": "query A { a } mutation B { b }"}}, "`mutation` is not"),
        ({"body": {"query": "subscription { paid }"}}, "`subscription` is not"),
        ({"post": "/api", "body": {"extensions": {"persistedQuery": {}}}}, "`query` written out"),
        ({"body": {"query": "{id}"}}, "a value cannot be the GraphQL `query`"),
        ({"body": {"query": '{order(id: "{id}") {total}}'}}, "declare a variable"),
        ({"body": {"query": "{order(id: {id}) {total}}"}}, "declare a variable"),
        ({"body": {"query": QUERY}}, "needs `$id`"),
        ({"body": {"query": QUERY, "variables": {"id": "{id}", "idd": 1}}}, "did you mean `id`"),
        ({"post": "/search", "body": {"q": "id:{id}"}}, "inside a text"),
        ({"post": "/search", "body": {"q": "{idd}"}}, "unknown placeholder"),
        ({"post": "/search", "body": {"in": [{"id": None}]}}, "needs quotes"),
        ({"post": "/search", "each": "sizes"}, "never changes"),
        ({"post": "/pay/{id}"}, "has an effect"),
        ({"post": "/search", "get": "/a"}, "not both"),
        ({"post": "", "get": "/a", "body": {"a": 1}}, "only for a lookup that has a `post`"),
        ({"body": {"query": "{ a }"}, "not_found": "gone"}, "not GraphQL"),
    ],
)
def test_a_lookup_that_could_write_or_mislead_is_refused(lookup, words):
    with pytest.raises(engine.InvalidRulebook) as raised:
        engine.build(book(**lookup))
    assert words in str(raised.value)


def test_a_change_of_body_that_an_effect_depends_on_is_a_loosening():
    old, new = (engine.build(book("/search", body={"id": "{id}", "paid": paid})) for paid in (True, False))
    (change,) = engine.diff(old, new).changes
    assert change.loosens and "body" in change.message
    assert "order" not in bridge(old, new).twins
    assert "order" in bridge(old, engine.build(old.document)).twins


@pytest.mark.parametrize("ending", ["yaml", "json", "xlsx", "dmn"])
def test_every_whole_format_carries_it(ending):
    body = {
        "query": f"# One order\n{QUERY}\n",
        "variables": {"id": "{id}"},
        "extensions": {"a": None, "b": {}},
    }
    document = engine.build(book(body=body)).document
    loaded = formats.read(formats.Source(f"rules.{ending}", formats.write(document, ending).content))
    assert loaded.rulebook.document["lookups"]["order"]["body"] == body
