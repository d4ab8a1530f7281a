import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from rules_app import engine, language
from rules_app.authoring.evaluations.labelled_messages import read_labelled
from rules_app.errors import Refused
from rules_app.models import EvaluatedMessage, Evaluation
from tests.agents import document_of, refund_desk, run_jobs, signed_in, words
from tests.language.model_server import broken_json, error, understood

CATALOG = engine.build(refund_desk()).catalog


@pytest.fixture
def client(author):
    return signed_in(author)


def start(client, draft, text, provider=""):
    return client.post(draft.url("evaluations"), {"text": text, "provider": provider}).url


def test_a_model_is_measured_against_both_lines_with_its_confusions_and_cost(client, draft, model):
    model.script(
        understood("refund"),
        broken_json(),
        understood("track"),
        understood("track"),
        understood("refund", confidence=0.1),
    )
    url = start(client, draft, "a, refund\nb, track\nc, refund\nd, none", "environment")
    assert "0 of 4 messages" in words(client.get(url))
    run_jobs()
    page = words(client.get(url))
    for text in (
        "Intent accuracy 75.0% below 90%",
        "first try 75.0% below 98%",
        "Input 500 Output 100",
        "Was Times Refund Track 1",
    ):
        assert text in page


def test_a_miss_becomes_an_example_and_is_then_understood(client, draft):
    url = start(client, draft, "I demand reimbursement, refund\nwhere is my parcel, track")
    run_jobs()
    ((miss, _),) = client.get(url).context["misses"]
    for _ in range(2):
        assert "now an example" in words(client.post(draft.url("learn", miss.pk)))
    assert document_of(draft)["intents"]["refund"]["examples"].count("I demand reimbursement") == 1
    url = start(client, draft, "I demand reimbursement, refund")
    run_jobs()
    assert "100.0% reaches 90%" in words(client.get(url))


def test_a_message_that_is_erased_while_the_model_reads_it_stays_erased(client, draft, model, monkeypatch):
    understand = language.understand

    def erase_meanwhile(*arguments):
        EvaluatedMessage.objects.update(text="I am [erased]")
        return understand(*arguments)

    monkeypatch.setattr(language, "understand", erase_meanwhile)
    model.script(understood("refund"))
    start(client, draft, "I am Nora Quist, refund", "environment")
    run_jobs()
    assert EvaluatedMessage.objects.values_list("text", "right").get() == ("I am [erased]", True)


def test_it_can_be_cancelled_and_stops_by_itself_when_the_provider_is_down(client, draft, model):
    model.script(error(401))
    cancelled, down = (start(client, draft, "a, none\n" * 20, "environment") for _ in range(2))
    client.post(cancelled + "cancel/")
    run_jobs()
    assert "Stopped after 0 of 20 messages. ada cancelled it." in words(client.get(cancelled))
    assert "Stopped after 5 of 20 messages. The provider does not answer" in words(client.get(down))
    assert "Intent accuracy 0.0%" in words(client.get(down))


def test_only_a_finished_evaluation_says_that_every_message_was_understood(client, draft, model):
    model.script(understood("refund"))
    page = start(client, draft, "my money back, refund\n" * 2, "environment")
    run_jobs()
    assert "Every message was understood" in words(client.get(page))
    Evaluation.objects.update(status=Evaluation.Status.CANCELLED, total=20)
    assert "Every message was understood" not in words(client.get(page))


@pytest.mark.parametrize(
    "source",
    [
        "well, where is it, track\n退款, refund",
        "well, where is it\ttrack_order\r\n\r\n退款\t Refund \r\n",
        '\ufeffIntent,Text\ntrack,"well, where is it"\nrefund,退款\n,\n',
        'March sample\n\ntext,,intent,\n"well, where is it",,track,\n退款,,refund,',
        "sep=;\ntext;intent\nwell, where is it;track\n退款;refund",
        '{"text": "well, where is it", "intent": "track"}\n\n{"Message": "退款", "label": "refund"}',
    ],
)
def test_labelled_messages_are_read_however_they_were_saved(source):
    assert read_labelled(source, CATALOG) == [("well, where is it", "track"), ("退款", "refund")]


def test_every_faulty_line_is_named():
    with pytest.raises(Refused) as refusal:
        read_labelled("fine, track\nhello, refnd\nno label\n, track", CATALOG)
    assert [detail[:6] for detail in refusal.value.details] == ["line 2", "line 3", "line 4"]
    assert "did you mean `refund`" in refusal.value.details[0]


def test_a_file_that_cannot_be_read_starts_nothing(client, draft):
    file = SimpleUploadedFile("a.csv", b"\x81\x8d\x98\xff,refund")
    assert "save the file as UTF-8" in words(client.post(draft.url("evaluations"), {"file": file}))
    assert not Evaluation.objects.exists()
