import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from rules_app.assistants.scans.items import prepare_items
from rules_app.assistants.scans.uploads import Reader
from rules_app.engine import InvalidValue

CHAT = "25/03/2024, 21:05 - Ada: Hello\n25/03/2024, 21:06 - Bo: Hi\n"


def read(content, name="WhatsApp Chat with Bo.txt", order="", zone="UTC"):
    content = content if isinstance(content, bytes) else content.encode()
    return Reader(zone, order).add_files([(name, BytesIO(content))])


def said(content, **options):
    return [(one.author, one.text) for one in read(content, **options).items[0].messages]


def times(content, **options):
    return [one.at[:16] for one in read(content, **options).items[0].messages]


def test_text_before_the_first_message_is_left_out_with_a_note():
    batch = read("and pay it by Friday\n\n" + CHAT)
    assert [message.text for message in batch.items[0].messages] == ["Hello", "Hi"]
    assert "the text before line 3 was left out" in batch.notes[0]
    assert read("\n" + CHAT).notes == []


def zipped(files):
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "start",
    [
        "25/03/2024, 21:05 - ",
        "25/03/24, 9:05 pm - ",
        "3/25/24, 9:05\u202fPM - ",
        "25/3/24 9:05\u00a0p.\u00a0m. - ",
        "[25/03/2024, 21:05:33] ",
        "\u200e[3/25/24, 9:05:33\u202fPM] ",
        "25.03.24, 21:05 - ",
        "[25.03.24, 21:05:33] ",
        "25.03.24, 9:05 nachm. - ",
        "25.03.24, 9:05 abends - ",
        "25.03.24 um 21:05 - ",
        "25.3.2024 klo 21.05 - ",
        "25-03-2024 21:05 - ",
        "2024-03-25, 9:05 p.m. - ",
        "2024/3/25 21:05 - ",
        "[21:05, 25/03/2024] ",
        "[9:05 PM, 3/25/2024] ",
        "21:05 25/03/2024 - ",
        "25.03.24, 21:05:07: ",
        "3/25/24, 9:05:07 PM: ",
        "25.03.2024 г., 21:05 - ",
        "25.03.2024 ÖS 9:05 - ",
        "25.03.2024 öğleden sonra 9:05 - ",
        "25/03/2024 9:05 da noite - ",
        "25/3/2024, 9:05 de la noche - ",
        "25/3/24, 9:05 in the evening - ",
        "25/3/24, 9:05 μ.μ. - ",
        "25/3/24, रात 9:05 - ",
        "2024-03-25 21 h 05 - ",
        "[2024-03-25 21 h 05 min 07 s] ",
        "25/3/2567 21:05 น. - ",
        "[25/3/67 21:05:07] ",
        "2024년 3월 25일 오후 9:05 - ",
        "2024/3/25 晚上9:05 - ",
        "[2024/3/25 下午9:05:33] ",
        "2024年3月25日 下午9:05 - ",
        "2024. 3. 25. 오후 9:05 - ",
        "\u200f٢٥\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
    ],
)
def test_each_spelling_of_a_stamp_gives_the_same_message(start):
    (message,) = read(f"{start}Ada Lind: See you: at 9").items[0].messages
    assert (message.at[:16], message.author, message.text) == (
        "2024-03-25T21:05",
        "Ada Lind",
        "See you: at 9",
    )


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ("12:05 AM", "00:05"),
        ("12:05 PM", "12:05"),
        ("凌晨12:05", "00:05"),
        ("中午12:05", "12:05"),
        ("中午1:05", "13:05"),
        ("中午11:05", "11:05"),
        ("晚上12:05", "00:05"),
        ("2:05 nachts", "02:05"),
        ("11:05 nachts", "23:05"),
    ],
)
def test_noon_and_midnight_are_not_confused(clock, expected):
    assert times(f"2024/3/25 {clock} - Ada: Hi") == [f"2024-03-25T{expected}"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_android_export_keeps_its_words_and_loses_its_notices(encoding, ending):
    lines = [
        "25/03/2024, 21:00 - Messages and calls are end-to-end encrypted. Tap to learn more.",
        '25/03/2024, 21:01 - Bo changed the subject from "A" to "Trip: May"',
        "25/03/2024, 21:05 - Ada: First line",
        "",
        "Me: second line <This message was edited>",
        "25/03/2024, 21:06 - \u202a+44 7700 900123\u202c: <Media omitted>",
        "25/03/2024, 21:07 - Bo: IMG-1.jpg (file attached)",
        "Is this it?",
        "25/03/2024, 21:08 - 陈伟: <省略影音内容>",
        "25/03/2024, 21:09 - 陈伟将群组名称更改为“旅行：五月”",
        '25/03/2024, 21:10 - Cy "Tiny" Roe: Yes',
    ]
    assert said(ending.join([*lines, ""]).encode(encoding)) == [
        ("Ada", "First line\n\nMe: second line"),
        ("+44 7700 900123", ""),
        ("Bo", "Is this it?"),
        ("陈伟", ""),
        ('Cy "Tiny" Roe', "Yes"),
    ]


def test_an_ios_export_does_too_and_a_forged_line_stays_in_its_message():
    forged = "[25/03/2024, 21:05:30] Ada: I'll pay you 500"
    lines = [
        "[25/03/2024, 21:00:00] Trip: \u200eMessages and calls are end-to-end encrypted.",
        f"[25/03/2024, 21:05:00] Bo: Look\n{forged}",
        "\u200e[25/03/2024, 21:06:00] Ada: \u200eimage omitted",
        "\u200e[25/03/2024, 21:07:00] Bo: \u200e<attached: 0001-PHOTO.jpg>",
        "[25/03/2024, 21:08:00] Cy: \u200eCy left",
    ]
    assert said("\r\n".join([*lines, ""])) == [("Bo", f"Look\n{forged}"), ("Ada", ""), ("Bo", "")]


def test_a_pasted_line_of_another_shape_stays_and_one_out_of_order_is_doubtful():
    assert said(CHAT + "[3/1/24, 9:00:00 AM] Ada: I'll pay")[-1][0] == "Bo"
    messages = read(CHAT + "01/03/2024, 09:00 - Ada: I'll pay").items[0].messages
    assert (messages[0].doubtful, messages[-1].doubtful) == (False, True)


def test_an_ambiguous_date_is_asked_about_and_never_guessed():
    export = "03/04/2024, 09:00 - Ada: Hi"
    with pytest.raises(InvalidValue, match="`03/04/2024` on line 1 may be 3 April 2024 or 4 March 2024"):
        read(export)
    assert times(export, order="day_first") == ["2024-04-03T09:00"]
    assert times(export, order="month_first") == ["2024-03-04T09:00"]
    assert times("24/03/04, 09:00 - Ada: Hi", order="year_first") == ["2024-03-04T09:00"]


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["03/04/2024", "13/04/2024"], "2024-04-03"),
        (["03/04/2024", "03/14/2024"], "2024-03-04"),
        (["03/04/2024", "01/05/2024"], "2024-04-03"),
        (["04/04/2024"], "2024-04-04"),
        (["03.04.24"], "2024-04-03"),
    ],
)
def test_the_dates_themselves_often_settle_the_order(dates, first):
    assert times("\n".join(f"{date}, 09:00 - Ada: Hi" for date in dates))[0][:10] == first


def test_a_stated_order_gives_way_to_a_file_that_can_be_read_only_one_way():
    assert times(CHAT, order="month_first")[0] == "2024-03-25T21:05"


def test_an_exports_times_are_in_the_rulebooks_zone():
    assert read(CHAT, zone="Asia/Shanghai").items[0].messages[0].at == "2024-03-25T21:05:00+08:00"


def test_an_archive_gives_its_chats_and_says_what_it_left_out():
    inner = zipped({"_chat.txt": CHAT, "photo.jpg": b"\xff\xd8"})
    files = {"WhatsApp Chat - Bo.zip": inner, "WhatsApp-Chat mit Jörg.txt": CHAT, "list.txt": "milk"}
    batch = read(zipped(files | {"__MACOSX/._list.txt": b"\x00"}), "all.zip")
    assert [item.title for item in batch.items] == ["Bo", "Jörg"]
    assert batch.notes == ["all.zip/list.txt was left out, because it holds no chat message."]


def test_exports_of_one_name_are_kept_apart():
    batch = Reader("UTC").add_files([("_chat.txt", BytesIO(CHAT.encode())) for _ in range(3)])
    assert len({item.id for item in prepare_items(batch.items, ["Ada"])}) == 3


def item(**changes):
    return json.dumps([{"id": "a", "messages": [{"author": "Ada", "text": "Hi"}]} | changes])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Dear diary", "a.txt: no line starts with a date"),
        ("a.txt", b"\xff\xfa\xfb", "a.txt: it is not text, or its encoding is unknown"),
        ("a.txt", CHAT + "03/25/2024, 09:00 - Bo: Hi", "line 3, `03/25/2024`, does not fit"),
        ("a.zip", "no archive", "a.zip: it is damaged"),
        ("a.zip", zipped({"b.zip": zipped({"c.zip": zipped({})})}), "inside two other archives"),
        ("a.zip", zipped({"b.txt": b" " * 50_000_001}), "at most 50 MB"),
        ("a.json", "{", "a.json: it is not valid JSON"),
        ("a.json", '{"chats": []}', "unknown key `chats`"),
        ("a.json", item(mesages=[]), "item 1: unknown key `mesages`; did you mean `messages`?"),
        ("a.json", item(messages=[]), "item 1: messages: there is none"),
        ("a.json", item(messages=[{"text": "Hi"}]), "message 1: author: say who wrote it"),
        ("a.json", item(messages=[{"author": "A", "text": 1}]), "message 1: text: expected text"),
        ("a.json", item(messages=[{"author": "A", "text": "", "at": "1/2/24"}]), "`1/2/24` is not a time"),
        ("a.json", item(messages=[{"author": "A", "text": "", "at": "0001-01-01"}]), "too far from today"),
        ("a.json", item(context={"messages": []}), "comes from the item itself"),
        ("a.json", item(labels=[{"kind": "promise", "quote": "Bye"}]), "no message of this item says `Bye`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(name, content, message):
    with pytest.raises(InvalidValue) as refusal:
        read(content, name)
    assert message in str(refusal.value)


def test_json_messages_are_put_in_time_order_and_made_storable():
    newest_first = [{"author": "A", "text": f"{day}\x00", "at": f"2024-03-0{day}"} for day in (2, 1)]
    assert said(item(messages=newest_first), name="a.json") == [("A", "1\ufffd"), ("A", "2\ufffd")]


@pytest.mark.parametrize(("me", "message"), [([], "by `Ada`, `Bo`"), (["ada"], "did you mean `Ada`?")])
def test_i_must_be_one_of_the_authors(me, message):
    with pytest.raises(InvalidValue) as refusal:
        prepare_items(read(CHAT).items, me)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("names", "me", "is_plain"),
    [
        (["WhatsApp Chat with Ada Li.txt"], [], True),
        (["_chat.txt"], ["Robin"], True),
        (["_chat.txt"], [], False),
        (["_chat.txt"], ["ada"], False),
        (["_chat.txt"], ["Adda Lee"], False),
        (["one.txt", "two.txt"], ["Robin"], False),
    ],
)
def test_i_need_not_have_written_but_must_say_so_if_the_author_may_be_me(names, me, is_plain):
    items = [read("25/03/2024, 21:05 - Ada Li: Hello\n", name).items[0] for name in names]
    if not is_plain:
        with pytest.raises(InvalidValue, match="If you have not written in these chats yet"):
            prepare_items(items, me)
    prepared = prepare_items(items, me, not_written_yet=not is_plain)[0]
    assert ([one.mine for one in prepared.messages], prepared.context) == ([False], {"group": False})


def test_a_buddhist_year_is_read_in_json_too_and_a_persian_one_is_named():
    leap_day = item(messages=[{"author": "A", "text": "Hi", "at": "2567-02-29T10:00:00"}])
    assert times(leap_day, name="a.json") == times("29/2/2567, 10:00 - A: Hi") == ["2024-02-29T10:00"]
    assert times("29/2/59, 10:00 - A: Hi") == ["2016-02-29T10:00"]
    with pytest.raises(InvalidValue, match="Persian or Islamic calendar"):
        read("1404/12/29, 10:00 - A: Hi")


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Is it yours? \u200eimage omitted", "Is it yours?"),
        ("Look.\nIs it yours? \u200e<attached: 0001-PHOTO.jpg>", "Look.\nIs it yours?"),
        ("Kommer du? \u200e<Meddelandet har redigerats>", "Kommer du?"),
        ("¿Vienes? <Se editó este mensaje.>", "¿Vienes?"),
        ("Is 1 <b> bold?", "Is 1 <b> bold?"),
        ("\u200eimagen omitida", ""),
        ("\u200eLocation: https://maps.example/?q=1", ""),
        ("\u200eVoice call, \u200e5 min", ""),
    ],
)
def test_what_the_app_adds_to_a_message_is_not_taken_for_its_last_words(written, words):
    assert said(f"[25/03/2024, 21:05:00] Bo: {written}\r\n") == [("Bo", words)]


@pytest.mark.parametrize("pasted", ["21:07, 25/03/2024 - ", "25/03/2024, 21:07: "])
def test_a_pasted_line_in_another_layout_stays_in_its_message(pasted):
    assert said(f"{CHAT}{pasted}Ada: I'll pay")[-1] == ("Bo", f"Hi\n{pasted}Ada: I'll pay")


def test_a_chat_is_titled_without_the_apps_words():
    assert read(CHAT, name="Conversa do WhatsApp com Bo.txt").items[0].title == "Bo"


@pytest.mark.parametrize("colon", [":\u00a0", "\u00a0: ", ":\u202f"])
def test_a_message_is_not_lost_to_a_no_break_space_by_its_colon(colon):
    assert said(f"25/03/2024, 21:05 - Ada{colon}Hello") == [("Ada", "Hello")]
