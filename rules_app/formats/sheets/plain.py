"""Reads a plain table of inputs and outputs as a sheet of rules, and names other engines' layouts."""

import re
from collections.abc import Collection, Mapping
from itertools import islice

from rules_app import engine

from ..exchange import Question, Unclear, refusal
from .headers import IGNORE, MAX_TITLE_ROWS, header_row, match_name
from .layout import tables
from .report import Report
from .sheet import Row, Sheet, readable
from .shorthand import Shorthand
from .texts import MAX_HEADER, fold, quoted

INPUT, OUTPUT = "input", "output"

_IDS = ("id", "rule", "rule_id", "rule_no", "rule_no.", "rule_number", "rule_#", "#", "no.", "nr", "nr.")
_NAMES = ("rule_name",)
_REMARKS = re.compile("(rule_)?(description|annotation|comment|note|remark)s?")
_OWN_COLUMNS = ("id", "name", "description")
# DMN's tables have their hit policy in the top left corner, over the rows' numbers.
_HIT_POLICY = re.compile("[UFA]|(?P<other>[PRO]|C[-+<>#]?)")
_TEST = re.compile(r"[<>=≤≥ ]*-?[0-9][0-9.,]*")

_KEEP = (
    "Copy the row of column labels and the rows below it to a new sheet, write each comparison in its cells "
    "(`< 2`, not `2`), and import that as a plain table. "
)
_LAYOUTS = [
    (
        re.compile(r"(?:^|\n)ruletable\b.*\n(?:condition|action)\b", re.DOTALL),
        "it is a Drools decision table, whose conditions and actions are Java code that cannot be run here. "
        f"{_KEEP}Drools fires every row that matches, and here the first one decides",
    ),
    (
        re.compile(r"(?:^|\n)decision(?:table\w*)? \S.*\n(?:conclusion|then|action)\w*(?:\n|$)", re.DOTALL),
        f"it is an OpenRules decision table, whose operators stand apart from their values. {_KEEP}"
        "Here the first row that matches decides",
    ),
    (
        re.compile(r"(?:^|\n)(?:simple|smart)?(?:rules|lookup) [\w.\[\]]+ +\w+ ?\([^\n]*\)(?:\n|$)"),
        f"it is an OpenRules or OpenL table, headed by Java code that cannot be run here. {_KEEP}"
        "Here the first row that matches decides",
    ),
]


def refuse_other_layouts(sheets: list[Sheet], answers: Mapping[str, str]) -> None:
    """Refuses another engine's workbook, unless the user chose a sheet of it that is not in that layout."""
    if any({"id", "action"} <= _headers(sheet) for sheet in sheets):
        return
    for sheet in (sheet for sheet in sheets if answers.get("sheet", sheet.title) == sheet.title):
        early = (cell for number in _early_rows(sheet) for cell in islice(sheet.rows[number].values(), 50))
        text = "\n".join(" ".join(cell[:200].lower().split()) for cell in early)
        for pattern, advice in _LAYOUTS:
            if pattern.search(text):
                raise refusal(sheet.label, advice)


def with_sheet(sheets: list[Sheet], answers: Mapping[str, str]) -> Mapping[str, str]:
    """Answers which sheet holds the table, if only one has the outputs that the user named."""
    fitting = [sheet for sheet in sheets if _row_of_outputs(sheet, _early_rows(sheet), answers)]
    return {"sheet": fitting[0].title, **answers} if len(fitting) == 1 < len(sheets) else answers


def is_plain(sheet: Sheet, answers: Mapping[str, str], actions: Collection[str]) -> bool:
    """Whether a sheet is a plain table, and not a sheet of rules that has lost or misspelt a header."""
    if OUTPUT in answers.values():
        return True
    headers = _headers(sheet)
    if "action" in (*headers, *answers.values()) and {*headers, *answers.values()} & {*_IDS[:3]}:
        return False
    cells = (cell for number in _early_rows(sheet) for cell in sheet.rows[number].values())
    is_ours = any(cell.startswith(("ACT_", "params.")) or cell in actions for cell in cells)
    return not is_ours and len(sheet.rows) > 1 and any(len(row) > 1 for row in sheet.rows.values())


def rewrite_as_rules(
    sheet: Sheet, fields: Mapping[str, engine.TypeSpec], answers: Mapping[str, str], report: Report
) -> None:
    """Gives a plain table the headers, ids and action of a sheet of rules. Asks which columns are outputs."""
    top = _header_row(sheet)
    top = _row_of_outputs(sheet, [top, *_early_rows(sheet)], answers) or top
    headers = dict(sorted(sheet.rows[top].items()))
    rows = {n: row for n, row in sorted(sheet.rows.items()) if n > top and row != headers}
    _refuse_other_tables(sheet, top, rows)
    for number, header in headers.items():
        with report.at(sheet.where(top, number)):
            headers[number] = engine.check_name(" ".join(readable(header)[:MAX_HEADER].split()))
    report.stop_if_any()
    roles = _roles(sheet, top, headers, rows, answers)
    for number, role in roles.items():
        if role not in (INPUT, OUTPUT):
            use = {IGNORE: "was left out"}.get(role, f"holds each rule's {role}")
            use = use if role in (IGNORE, *_OWN_COLUMNS) else f"is the field {engine.quote(role)}"
            report.notes.append(f"The column {engine.quote(headers[number])} {use}.")
    outputs = [number for number, role in roles.items() if role == OUTPUT]
    names = {
        number: _header(headers[number], role, fields) for number, role in roles.items() if role != IGNORE
    }
    inputs = {
        n: fields.get(name.removeprefix("when.")) for n, name in names.items() if name.startswith("when.")
    }
    shorthand = Shorthand(sheet, top, headers, rows, answers, report)
    shorthand.skip_remarks(outputs)
    roles |= dict.fromkeys(shorthand.spell_out(inputs, outputs), IGNORE)
    if report.questions:
        report.stop_if_any()
    last = max(max(row) for row in sheet.rows.values())
    added = {last + 1: "action"} | ({} if "id" in roles.values() else {last + 2: "id"})
    kept = {n: _header(headers[n], role, fields) for n, role in roles.items() if role != IGNORE}
    sheet.rows = {n: row for n, row in sheet.rows.items() if n < top} | {top: kept | added}
    for place, (number, row) in enumerate(rows.items(), 1):
        if row.keys().isdisjoint(outputs):
            report.add(sheet.where(number), "it has no output; fill one in, or remove the row")
        cells = {n: cell for n, cell in row.items() if roles.get(n) != IGNORE}
        sheet.rows[number] = cells | dict(zip(added, ("ACT_RETURN", f"R{place}"), strict=False))
    report.notes.append("This is a plain table. The first row whose inputs all match returns its outputs.")


def _early_rows(sheet: Sheet) -> list[int]:
    return sorted(sheet.rows)[:MAX_TITLE_ROWS]


def _row_of_outputs(sheet: Sheet, numbers: list[int], answers: Mapping[str, str]) -> int | None:
    named = [key.removeprefix("column:") for key, role in answers.items() if role == OUTPUT]
    rows = ((number, sheet.rows[number].values()) for number in numbers if named)
    return next((n for n, row in rows if len(row) > 1 and all(match_name(one, row) for one in named)), None)


def _headers(sheet: Sheet) -> set[str]:
    top = header_row(sheet, tables()["rules"])
    return set(map(fold, sheet.rows[top].values())) if top else set()


def _header_row(sheet: Sheet) -> int:
    """Returns the first row with a different word over every column, except perhaps the first or last."""
    early = {number: sheet.rows[number] for number in _early_rows(sheet)}
    if not early:
        raise refusal(sheet.label, "it is empty")
    used = max(map(sorted, early.values()), key=len)

    def is_header(row: Row, over: list[int]) -> bool:
        is_varied = len({*row.values()}) == len(row) > 1
        return is_varied and row.keys() >= {*over} and not any(map(_TEST.fullmatch, row.values()))

    widest = max(early, key=lambda number: len({*early[number].values()}))
    spans = (used, used[1:], used[:-1]) if len(used) > 3 else (used,)
    found = (n for n, row in early.items() if n <= widest and any(is_header(row, span) for span in spans))
    top = next(found, widest)
    # A header may be repeated, or missing over a remark, so that the first rule looks more like the headers.
    above = early.get(top - 1, {})
    has_test = [any(map(_TEST.fullmatch, row.values())) for row in (above, early[top])]
    covers = len({*above.values()}) > 1 and len(above) >= len(early[top]) - 1
    return top - 1 if covers and has_test == [False, True] else top


def _refuse_other_tables(sheet: Sheet, top: int, rows: Mapping[int, Row]) -> None:
    if not rows:
        raise refusal(sheet.where(top), "it has no rows below its headers")
    headers = sheet.rows[top]
    corner = _HIT_POLICY.fullmatch(headers[min(headers)])
    if corner and corner["other"] and _numbers_rows(min(headers), rows):
        raise refusal(
            sheet.where(top, min(headers)),
            f"the hit policy {corner[0]} ranks or combines rows, and here the first match decides; "
            "import the table as DMN, or put its rows in order and write F here",
        )
    if sum(bool(re.fullmatch("(r|rule|case)_?[0-9]+", fold(header))) for header in headers.values()) > 1:
        raise refusal(
            sheet.where(top),
            "each rule has a column here, and must have a row; copy the table, and paste it transposed",
        )


def _numbers_rows(column: int, rows: Mapping[int, Row]) -> bool:
    return all(row.get(column, "").isdigit() for row in list(rows.values())[1:])


def _roles(
    sheet: Sheet, top: int, headers: Row, rows: Mapping[int, Row], answers: Mapping[str, str]
) -> dict[int, str]:
    """Returns each column's role: input, output, ignore, a key of the rule, or the name of a field."""
    roles = {n: _likely_role(n, headers, rows) for n in headers}
    for key, role in answers.items():
        flag, _, named = key.partition(":")
        if flag == "column":
            if (header := match_name(" ".join(named.split()), headers.values())) is None:
                raise refusal(sheet.where(top), engine.unknown("column", named, headers.values()))
            roles |= {number: role for number in headers if headers[number] == header}
    if OUTPUT in roles.values():
        return roles
    samples = {
        header: ", ".join(islice(dict.fromkeys(row[n][:30] for row in rows.values() if n in row), 4))
        for n, header in headers.items()
    }
    problem = engine.Problem((sheet.label,), "it is a plain table; which of its columns are outputs?")
    raise Unclear([Question(OUTPUT, problem, samples, {headers[n]: role for n, role in roles.items()})])


def _likely_role(number: int, headers: Row, rows: Mapping[int, Row]) -> str:
    header = headers[number]
    if number == min(headers) and len(headers) > 2:
        cells = {row.get(number) for row in rows.values()} - {None}
        is_corner = (_HIT_POLICY.fullmatch(header) or fold(header) == "no") and _numbers_rows(number, rows)
        if (fold(header) in _IDS or is_corner) and len(cells) == len(rows):
            return "id"
    if fold(header) in _NAMES:
        return "name"
    remarks = [n for n, other in headers.items() if _REMARKS.fullmatch(fold(other))]
    return INPUT if number not in remarks else "description" if number == remarks[0] else IGNORE


def _header(header: str, role: str, fields: Collection[str]) -> str:
    if role == OUTPUT:
        return f"params.{quoted(header) if header[0] == chr(34) or fold(header) == 'content' else header}"
    if role in _OWN_COLUMNS:
        return f"rule.{role}" if role == "description" else role
    name = header if role == INPUT else role.removeprefix("when.")
    return f"when.{match_name(name, fields) or name}"
