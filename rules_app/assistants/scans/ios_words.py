"""What the words of a marked line in an iOS export show, where its direction marks leave that open."""

import re

_MESSAGE = re.compile(
    "mess|mensa|mesaj|nachricht|bericht|meddelande|besked|melding|viesti|wiadomoś|zpráv|üzenet|pesan"
    "|tin nhắn|μήνυμα|сообщени|повідомлен|رسال|پیام|הודעה|मैसेज|संदेश|ข้อความ|消息|訊息|メッセージ|메시지",
    re.IGNORECASE,
)
_DELETED = re.compile(
    "delet|elimin|apag|supprim|lösch|verwijder|rader|slett|poist|usun|smaz|odstran|töröl|sil(?:in)?di"
    "|șters|hapus|xóa|διαγρ|διέγραψ|удал|видал|حذف|מחק|डिलीट|मिटा|ลบ|删除|刪除|削除|삭제",
    re.IGNORECASE,
)
_CALL_OR_OMITTED = re.compile(
    r"anruf|llamada|chamada|ligação|\bappel\b|chiamata|oproep|samtal|połączenie|\barama\b|panggilan|звонок"
    "|вызов|дзвінок|виклик|مكالمة|שיחה קולית|שיחת וידאו|कॉल|通话|通話|통화"
    "|отсутствует|відсутн|dahil edilmedi|pominięt|vynechán|utelämn|udeladt|utelatt|tidak disertakan"
    "|لم يتم إدراج|הושמט|含まれていません|생략",
    re.IGNORECASE,
)
_MOST_WORDS = 5
# What notices speak of, in Arabic, Hebrew, Persian and Urdu: encryption, codes, groups, who came or left.
_NOTICE = re.compile(
    "شف[ّي]?ر|رمز|مجموعة|أضاف|أضفت|إضاف|أزال|أزلت|إزال|غادر|انضم|أنشأ|غيّر|تغيّ?ي?ر|حظر|مشرف|ثبّت|تثبيت"
    "|الاختفاء|المؤقتة|جهة اتصال|جهات الاتصال|تجاري|واتساب"
    "|מוצפנ|אבטחה|קבוצה|צירפ|צירף|צורפ|הוסיף|הוספ|הסיר|הסרת|עזב|הצטרפ|הצטרף|השתנה|שינה|שינית|חסמת|חסימ|מנהל"
    "|הצמד|הצמיד|זמניות|איש קשר|אנשי הקשר|עסקי"
    "|امنیت|گروه|گروپ|اضافه|ترک کرد|پیوست|تغییر|مسدود|سیکیورٹی|شامل|تبدیل|چھوڑ|بلاک"
)


def is_label(words: str) -> bool:
    """Whether the app's words stand for a deleted message, a call or an attachment, and are no notice."""
    if any(map(str.isdigit, words)):
        return False
    if _MESSAGE.search(words):
        return _DELETED.search(words) is not None
    return len(words.split()) <= _MOST_WORDS and _CALL_OR_OMITTED.search(words) is not None


def may_be_notice(words: str) -> bool:
    """Of a line that starts with a right-to-left mark, which keyboards put before people's words too."""
    return words.rstrip().endswith((".", "۔")) or _NOTICE.search(words) is not None
