"""A small rulebook with a policy."""

from rules_app import engine

LIBRARY = """
intents:
  borrow: {label: Borrow a book}
  renew: {}
fields:
  book_id: {type: string, from: user, label: Book}
  member: {type: enum, values: [child, adult], from: context}
  loans: {type: integer, from: context, label: Books on loan}
  fines: {type: number, from: context}
  over_limit: {type: boolean, from: state, expr: loans >= loan_limit, label: At the limit}
tables:
  loan_limit:
    label: Most books
    type: integer
    cites: [C1]
    rows: [{when: {member: child}, value: 3}, {value: 8}]
levels:
  loan: {effect: true, requires: [confirmation]}
actions:
  ACT_LEND:
    name: Lend the book
    level: loan
    params: [book_id]
    prechecks: [{expr: fines < 10, message: Please pay your fines., cites: [C2]}]
rules:
  - {id: R1, name: Too many, when: {intent: borrow, over_limit: true}, action: ACT_REFUSE, cites: [C1],
     params: {content: "You have {loans} books."}}
  - {id: R2, when: {intent: borrow, member: child}, action: ACT_LEND, approval: true, cites: [C3]}
  - {id: R3, when: {intent: borrow}, action: ACT_LEND}
  - {id: R4, when: {intent: renew}, action: ACT_HANDOFF, disabled: true, cites: [C4]}
scenarios:
  - name: Fined
    given: {intent: borrow, entities: {book_id: b1}, context: {member: adult, loans: 0, fines: 12}}
    expect: {reason: precheck_failed}
policy:
  - {id: C1, heading: Loans, text: "A child may have 3 books on loan, and an adult 8."}
  - {id: C2, heading: Loans, text: Nobody who owes 10 or more in fines may borrow.}
  - {id: C3, heading: Loans, text: A librarian approves every loan to a child.}
  - {id: C4, heading: Renewals, text: Renewals are made at the desk.}
  - {id: C5, heading: Manners, text: Greet every reader., set_aside: No action depends on it.}
"""


def library():
    return engine.build(engine.parse_yaml(LIBRARY)).document


def entry(document, section, name):
    return next(one for one in document[section] if one["id"] == name)
