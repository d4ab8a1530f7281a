"""A DMN file as XML elements. The versions differ in namespace, and in nothing that a table needs."""

import codecs
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from rules_app.engine import MAX_FILE_BYTES, InvalidValue, encoding_of, quote

_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.\-]{1,40})["']""")


def parse_definitions(content: bytes) -> Element:
    """Elements of DMN's own namespace lose it. Those of extensions keep theirs."""
    if len(content) > MAX_FILE_BYTES:
        raise InvalidValue(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    if not (text := _decode(content).strip()):
        raise InvalidValue("it is empty")
    try:
        root: Element = fromstring(text, forbid_dtd=True)
    except DefusedXmlException:
        raise InvalidValue("it has a DOCTYPE or XML entities, which are refused; remove them") from None
    except (ParseError, UnicodeError) as error:
        raise InvalidValue(f"it is not well-formed XML ({error})") from None
    namespace = root.tag.removesuffix("definitions")
    if namespace == root.tag or "/BPMN/" in namespace or "/CMMN/" in namespace:
        raise InvalidValue(f"it is not a DMN model: its root element is {quote(root.tag)}")
    for element in root.iter():
        element.tag = element.tag.removeprefix(namespace)
    return root


def text_of(element: Element | None, path: str = "text") -> str:
    return element.findtext(path, "").strip() if element is not None else ""


def name_of(element: Element | None) -> str:
    """FEEL takes any run of spaces in a name as one."""
    return " ".join(element.get("name", "").split()) if element is not None else ""


def feel_of(element: Element | None, root: Element) -> str:
    """The text of an entry, which must not be in another language."""
    text = text_of(element)
    language = element.get("expressionLanguage") if element is not None else None
    language = language or root.get("expressionLanguage") or "feel"
    if text and "feel" not in language.lower():
        raise InvalidValue(f"{quote(text)} is written in {quote(language)}; only FEEL can be imported")
    return text


def _decode(content: bytes) -> str:
    """expat reads few encodings by itself."""
    declared = _DECLARED.match(content)
    encoding = declared[1].decode() if declared else encoding_of(content)
    try:
        # A declaration that could be read as ASCII is wrong to say UTF-16, as .NET's writers often do.
        is_wide = declared and codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
        return content.decode("utf-8" if is_wide else encoding)
    except LookupError:
        raise InvalidValue(f"its encoding, {quote(encoding)}, is unknown; save it as UTF-8") from None
    except UnicodeError:
        named = encoding.upper().removesuffix("-SIG")
        raise InvalidValue(f"it is not {named} text, though it should be; save it as UTF-8") from None
