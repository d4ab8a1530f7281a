"""Answers as people write them: long, polite, in several languages, and with second thoughts."""

from decimal import Decimal

import pytest

from rules_app.language.consent.call_facts import CallFacts
from rules_app.language.consent.yes_or_no import Phrases, judge, read

RETURN = "Return delivered items"
CALL = CallFacts(
    values=["#W1234567", "Kettle", "Keyboard", "credit_card_55", "Visa ending 7312", Decimal("80.50")],
    rivals=["Teapot", "gift_card_9", "Mastercard ending 1111"],
    asked="Order #W1234567 cost $120. Shall I return the kettle and the keyboard, and refund $80.50 to your "
    "Visa ending 7312? You also have a gift card, and the teapot stays with you.",
    lists=[["Kettle", "Keyboard"]],
)


def each(text):
    return [" ".join(part.split()) for part in text.split("|")]


def verdicts(text, wanted):
    """The messages that get another verdict."""
    return [one for one in each(text) if read(one, RETURN, CALL).verdict not in wanted]


def test_thanks_and_restatements_do_not_spoil_a_yes():
    said = """Yes, please go ahead with both | Yes, I'd like to proceed | Yes, those details are correct
    | yes plz | yse | Yup! You're right. | That suits me well | Yes, that sounds great. I can't wait.
    | Yes, return the kettle and the keyboard to my Visa ending in 7312. Thanks so much for your help!
    | Yes, please refund the $80.50 to my credit card | Yes, I confirm the return for order #W1234567.
    | Yes, return the kettle and keyboard, but keep the teapot | Go ahead. Let me know once it's done.
    | Yes, that's everything. Thank you for waiting, I always worry about these things. | Yes. Thank you...
    | Oui, please go ahead. Merci beaucoup for your help!"""
    assert verdicts(said, {"yes"}) == []


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ("Yes, as long as it's free | Yes, provided I get a label | Yes. Make sure it's today", "condition"),
        ("Yes, tomorrow | Yes, once I'm home | Yes, let me ask my wife | Yes, when I say so", "wait"),
        (
            "Yes. No, stop | Yes, go ahead. Never mind | Yes, I don't want that | yes jk",
            "takes something back",
        ),
        ("Yes, just the kettle | Yes, return the kettle | Yes, the keyboard | Yes, keep the kettle", "part"),
        ("Yes, return #W7654321 | Yes, for order W7654321", "an id"),
        ("Yes, refund $120 | Yes, refund €80.50 | Yes, to the card ending 1111", "amount"),
        (
            "Yes, to my gift card | Yes, use PayPal | Yes, my Mastercard | Yes, also use my gift card",
            "payment",
        ),
        ("Yes, return the kettle, keyboard and teapot", "value"),
        ("Yes, cancel it | Yes, exchange them", "action"),
        ("Yes. Is there a fee? | Yes, how much will I get? | Yes? | Yes. Can I undo it?", "question"),
    ],
)
def test_a_doubt_is_explained(said, why):
    doubts = {one: read(one, RETURN, CALL).doubt for one in each(said)}
    assert {one: doubt for one, doubt in doubts.items() if why not in doubt} == {}


def test_small_talk_does_not_spoil_a_yes():
    said = """Yes, go ahead. I can't wait to get this off my plate! | Yes. This has taken way too long.
    | Yes, return them. They just didn't live up to my expectations. | Yes, because I no longer need them
    | Yes, that's correct. The kettle leaks. | Yes please. Money is a bit tight this month.
    | Yes, go ahead. Could you send me a confirmation email once it's done? | Yes, return those two items
    | Please go ahead with this plan. You are the most helpful agent I have ever spoken to.
    | Yes. The refund to my Visa is fine. | Oh, wonderful! Yes, please. My husband will be so relieved.
    | Sí, confirmo la devolución. Ya no lo necesito. | Oui, merci pour tout. Bonne journée !
    | Ja, das passt so. Können Sie mir eine Bestätigung per E-Mail schicken? | はい、助かりました"""
    assert verdicts(said, {"yes"}) == []


def test_small_talk_that_says_something_of_the_call_spoils_a_yes():
    said = """Yes. I'm so glad my brother gets the money. | Yes. I'm glad you can pick them up from my house.
    | Yes. Thanks for sparing the toaster. | Yes. I appreciate the offer. | Yes, please. The Visa is broken.
    | Yes. The toaster is broken. | Yes. I'm looking forward to using it. | Yes. Thanks anyway.
    | Yes. My boss is upset and vetoed the return. | Yes, I don't need the kettle | Yes, to my new card
    | Yes. Email me the receipt so I can decide. | Yes, return those three items | I'm so relieved
    | Ok. I no longer need them | Oui, sur ma nouvelle carte | Yes, with an extra item
    | Yes. I'm glad they are working again. | Yes. Thanks for the exchange. | Yes, thank you for trying"""
    assert verdicts(said, {"other"}) == []


def test_small_talk_is_free_text_for_a_model_to_check():
    assert read("Yes. It's been one of those weeks.", RETURN, CALL).has_free_text


@pytest.mark.parametrize(
    ("about", "asked", "yes", "other"),
    [
        (
            "Cancel an order",
            "Order W1234567 has a lamp, a mat and a kettle. Shall I cancel it?",
            "Yes, cancel the whole order",
            "Yes, cancel the lamp and the mat",
        ),
        (
            "Exchange items",
            "Shall I exchange the linear keyboard for the clicky one with no backlight?",
            "Yes, the clicky one with no backlight is fine",
            "Yes, the linear one is fine | Yes, I wanted linear | Yes, I want it with the backlight",
        ),
    ],
)
def test_a_word_of_the_question_is_not_always_the_calls(about, asked, yes, other):
    call = CallFacts(["W1234567"], asked=asked)
    assert [one for one in [yes, *each(other)] if read(one, about, call).verdict == "yes"] == [yes]


def test_a_payment_method_is_not_one_of_several_items():
    call = CallFacts(["111", "222"], asked="Shall I refund both to your Visa?", lists=[["111", "222"]])
    assert read("Yes, refund it to the Visa", RETURN, call).verdict == "yes"


def test_what_is_not_recognised_confirms_nothing():
    said = """Yes, and the teapot too | Yes, also return the teapot | Yes. My wife has the final say
    | Yes, return one | Yes, the whole order | Yes. Where will the money go? | Confirm the order number
    | Yes, I appreciate that you will send it to Bob | Yes, return everything in the order
    | Yes, send it to my office | Yes, on Friday | Yes, after that | Yes. After that, cancel it for me
    | Correct the address | good morning | I need to confirm | Yes, I will confirm | Can you confirm?
    | Yes, please confirm the amount | Please confirm what you will do | Yes, the other order
    | Yes. Also, has my other order shipped? If so, leave this one | Yes, thanks for asking, I want it in cash
    | Yes. Can you refund W7654321? | ok, where is my other order? | Yes 👎 | She said yes | Yes, also.
    | Yes, I have another question | Yes, that's my order | Yes, I got it | Yes, what about the teapot?
    | Yes, I want to know the total | Yes, also make it 3 | Yes, for the other one"""
    assert verdicts(said, {"other"}) == []


@pytest.mark.parametrize(
    "rest",
    [
        "Also, has my other order shipped?",
        "and W7654321 too",
        "Same for W7654321.",
        "How long will the refund take?",
        "After that, I'd like to talk about my watch.",
        "W7654321也取消",
    ],
)
def test_a_request_about_something_else_is_handed_on(rest):
    reading = read(f"Yes, that's right. {rest}", RETURN, CALL)
    assert (reading.verdict, reading.rest) == ("yes", rest)
    assert judge(f"Yes. {rest}") == "other"


def test_plain_answers_in_other_languages():
    yeses = """Sí | si | Sí, por favor | si, gracias | ¡Claro que sí! | Vale, adelante | Sí, es correcto
    | Oui | Oui, c'est ça, merci | D'accord | Oui, s’il vous plaît | Allez-y | Ja | Ja, bitte | Ja, das stimmt
    | Einverstanden, danke schön | Sim | Sim, pode prosseguir | Isso mesmo, obrigada | はい
    | はい、お願いします。 | それでお願いします | はい、間違いありません
    | はい、返品してください | 好的，退货吧"""
    noes = """No, gracias | Claro que no | Mejor no | Non | Non merci | Pas du tout | Nein | Nein, danke
    | Lieber nicht | Não | nao, obrigado | Claro que não
    | いいえ | いいえ、結構です | やめてください | ううん"""
    assert (verdicts(yeses, {"yes"}), verdicts(noes, {"no"})) == ([], [])


def test_reservations_and_false_friends_in_other_languages_are_never_a_yes():
    said = """si es gratis | Sí, si es posible | si es correcto | Sí, pero mañana | sí, espera | ¿Sí? | ja ja
    | Oui, mais demain | oui si possible | Oui, attendez | merci | Ja, aber | ja, wenn es geht | Ja, nicht
    | danke | Sim, no cartão | no cartão | Sim, mas depois | sim, se for grátis | pois sim | pois não
    | 結構です | いいです | 大丈夫 | 大丈夫です | はい、結構です
    | はい、でも明日 | はい、ちょっと待って | はいはい
    | ええと | 無料ならお願いします | そうですか | はい、返品しないで | 好的，不过等一下"""
    assert verdicts(said, {"other"}) == []


def test_a_rulebooks_phrases_are_judged_like_the_built_in_ones():
    own = Phrases(yes=["Tak", "Ship it!"], no=["nie teraz", "all good"])
    said = {"tak": "yes", "Ship it, thanks": "yes", "Nie teraz.": "no", "all good": "no"}
    said |= dict.fromkeys(["tak?", "tak, if it is free", "tak, nie teraz", "don't ship it", "taken"], "other")
    assert {one: judge(one, phrases=own) for one in said} == said
    assert judge("tak") == "other"
