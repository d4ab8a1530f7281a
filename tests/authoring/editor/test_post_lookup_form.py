from tests.agents import document_of, signed_in, words

from .test_entry_forms import as_posted

QUERY = "query($id: ID) {\n  order(id: $id) {total}\n}\n"
TYPED = 'variables: {id: "{order_id}"}\nquery: |\n  ' + QUERY.strip().replace("\n", "\n  ")


def test_a_lookup_by_post_is_typed_as_yaml_or_json_and_saved_again_unchanged(author, draft):
    client = signed_in(author)
    url = draft.url("entry", "lookups", draft.entries.get(section="lookups", name="order").pk)

    def save(**changes):
        return client.post(url, as_posted(client.get(url)) | changes)

    def stored():
        return document_of(draft)["lookups"]["order"]

    save(through="post", post="/graphql", body=TYPED.replace("\n", "\r\n"))
    body = {"variables": {"id": "{order_id}"}, "query": QUERY}
    assert (stored()["post"], stored()["body"], "get" in stored()) == ("/graphql", body, False)
    assert save().status_code == 302 and stored()["body"] == body
    assert "is not a lookup" in words(save(body='{\n\t"query": "mutation { pay }"}'))
    assert "not valid JSON" in words(save(body='{"query": '))
    assert save(body="just words").context["form"].errors.keys() == {"body"}
    save(through="connection", get="/orders/{order_id}")
    assert stored().keys() & {"post", "body", "get"} == {"get"}
