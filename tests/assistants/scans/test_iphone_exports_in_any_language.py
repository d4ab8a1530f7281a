import pytest

from rules_app.assistants.scans.items import prepare_items
from rules_app.assistants.scans.selection import score_item
from tests.assistants.scans.scans import NOW, RULEBOOK
from tests.assistants.scans.test_reading_items import read, said, times

L, R = "\u200e", "\u200f"


def export(*lines):
    """A line that starts with a direction mark keeps it before its stamp."""
    stamped = (
        f"{line[0]}[3/20/26, 10:0{n}:00] {line[1:]}" if line[0] in L + R else f"[3/20/26, 10:0{n}:00] {line}"
        for n, line in enumerate(lines)
    )
    return "".join(f"{line}\r\n" for line in stamped)


def answered(photo, voice, mark=L):
    return export(
        "Oleg: Привет",
        "Vera: Пришлёшь фото чека?",
        f"{mark}Oleg: {mark}{photo}",
        "Vera: А адрес какой?",
        f"{mark}Oleg: {mark}{voice}",
    )


@pytest.mark.parametrize(
    "chat",
    [
        answered("изображение отсутствует", "аудиофайл отсутствует"),
        answered("画像は含まれていません", "オーディオは含まれていません"),
        answered("görüntü dahil edilmedi", "ses dahil edilmedi"),
        answered("لم يتم إدراج الصورة", "لم يتم إدراج الصوت", R),
    ],
    ids=["Russian", "Japanese", "Turkish", "Arabic"],
)
def test_a_chat_answered_by_photo_and_voice_scores_as_its_english_twin(chat):
    twins = [
        prepare_items(read(one).items, ["Oleg"])[0]
        for one in (chat, answered("image omitted", "audio omitted"))
    ]
    assert twins[0] == twins[1]
    assert [(one.mine, one.text) for one in twins[0].messages[-2:]] == [(False, "А адрес какой?"), (True, "")]
    assert "Someone else spoke last" not in [
        row.spec.name for row in score_item(RULEBOOK, 1, twins[0], NOW).score.matched
    ]


@pytest.mark.parametrize(
    "notice",
    [
        f"Vera: {R}تغيّر رمز الأمان.",
        f"Vera: {R}קוד האבטחה השתנה.",
        f"Vera: {L}Код безопасности изменился.",
        f"Vera: {L}Vera удалила изображение группы",
        f"{L}Vera: {L}Vera вышла",
        f"Trip: {L}{L}Vera добавила {L}Cy",
    ],
)
def test_a_notice_is_left_out(notice):
    assert said(export("Oleg: مرحبا", notice)) == [("Oleg", "مرحبا")]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{L}Vera: Это твоё? {L}изображение отсутствует", "Это твоё?"),
        (f"{L}Vera: Смотри.\nЭто твоё?\n{L}изображение отсутствует", "Смотри.\nЭто твоё?"),
        (f"{R}Vera: هل هذا لك؟ {R}لم يتم إدراج الصورة", "هل هذا لك؟"),
        (f"{R}Vera: {R}انظر {R}لم يتم إدراج الصورة", "انظر"),
        (f"Vera: هل ستأتي؟ {R}<تم تعديل هذه الرسالة>", "هل ستأتي؟"),
        (f"{L}Vera: чек.pdf • {L}2 страницы {L}документ отсутствует", ""),
        (f"Vera: {L}Геопозиция: https://maps.example/?q=1", ""),
        (f"Vera: {L}Аудиозвонок, {L}5 мин", ""),
        (f"Vera: {L}Данное сообщение удалено.", ""),
        (f"Vera: {R}تم حذف هذه الرسالة.", ""),
        (f"Vera: {R}هل ستأتي؟", "هل ستأتي؟"),
        ("Vera: Данное сообщение удалено", "Данное сообщение удалено"),
        (f"Vera: Звони {L}+7 900 000", "Звони +7 900 000"),
    ],
)
def test_a_message_keeps_its_authors_words_and_no_others(line, words):
    assert said(export("Oleg: Hi", line))[1:] == [("Vera", words)]


def test_a_keyboards_mark_makes_no_notice_in_an_export_that_runs_left_to_right():
    assert said(export(f"Vera: {L}Messages are encrypted.", f"Vera: {R}سأرسلها غدا.")) == [
        ("Vera", "سأرسلها غدا.")
    ]


def test_an_author_whose_keyboard_sets_the_mark_loses_nothing():
    chat = export(f"Trip: {R}تغيّر رمز الأمان.", f"Vera: {R}هل ستأتي؟", f"Vera: {R}سأرسلها غدا.")
    assert said(chat) == [("Vera", "هل ستأتي؟"), ("Vera", "سأرسلها غدا.")]


def test_a_mark_before_every_stamp_stands_for_no_attachment():
    assert said(export(f"{R}Oleg: مرحبا", f"{R}Vera: {R}تغيّر رمز الأمان.")) == [("Oleg", "مرحبا")]


@pytest.mark.parametrize("day", ["3/20/2569 BE", "20/3/69 BE", "20/3/พ.ศ. 2569", "3/20/2026 AD"])
def test_a_year_may_name_its_era(day):
    assert times(f"[{day}, 10:00:00] Mali: Lunch tomorrow?\r\n") == ["2026-03-20T10:00"]


@pytest.mark.parametrize("words", ["سأرسل لك الملف غدا", "אני אשלח לך את הקובץ מחר"])
def test_a_statement_that_a_keyboard_marked_is_kept_in_an_export_that_runs_right_to_left(words):
    chat = export(
        f"Vera: {R}الرسائل والمكالمات مشفرة تمامًا بين الطرفين",
        f"Oleg: {R}{words}",
        f"Trip: {R}أضاف Oleg {R}Cy",
        f"Trip: {R}יצרת את הקבוצה",
    )
    assert said(chat) == [("Oleg", words)]


def test_an_attachment_does_not_hide_that_an_export_runs_right_to_left():
    chat = export(f"{L}Oleg: {L}لم يتم إدراج الصورة", f"Vera: {R}تغيّر رمز الأمان.")
    assert said(chat) == [("Oleg", "")]


@pytest.mark.parametrize(
    ("words", "counts"),
    [
        ("изображение отсутствует", True),
        ("görüntü dahil edilmedi", True),
        (f"Аудиозвонок. {L}2 мин", True),
        ("karama left", False),
        ("Cevapsız sesli arama", True),
        ("メッセージと通話はエンドツーエンドで暗号化されています。", False),
        ("Новые сообщения будут удалены через 7 дней.", False),
        (f"Код изменился. {L}Нажмите, чтобы узнать больше.", False),
    ],
)
def test_the_apps_words_are_told_apart_with_no_mark_before_the_stamp(words, counts):
    assert said(export("Oleg: Hi", f"Vera: {L}{words}"))[1:] == [("Vera", "")] * counts
