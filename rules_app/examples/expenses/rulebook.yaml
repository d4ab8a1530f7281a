format: 1
name: Expenses
timezone: Europe/London

intents:
  expense:
    label: Claim an expense
    description: An employee asks to be paid back for something that they bought for work.
    aliases: [claim_expense]
    examples:
      - I would like to claim an expense
      - please reimburse me for a train ticket
      - I paid for lunch with a client and want it back
      - expense claim for a hotel and a taxi
      - I bought a keyboard and a monitor for work
      - pay me back for a software licence
      - the fee for a training course

fields:
  employee: {label: Employee, type: string, from: context, subject: true, description: Who is paid back}
  category:
    label: Category
    type: enum
    values: [travel, meals, equipment, software, training, entertainment]
    from: user
    description: What kind of expense it is
    ask: Is this travel, meals, equipment, software, training or entertainment?
  amount: {label: Amount, type: number, from: user, description: What it cost in pounds, ask: "How much did it cost?"}
  receipt: {label: There is a receipt, type: boolean, from: user, description: Whether there is a receipt, ask: "Do you have the receipt?"}

levels:
  payment: {effect: true, description: Money leaves the company.}

actions:
  ACT_REIMBURSE:
    name: Pay an expense back
    level: payment
    params: [employee, category, amount]
    shows: [receipt]
    tool: reimburse
    run: {connection: payroll, post: /reimbursements}
    say: {done: "You will get {amount} back with your next pay. The reference is {result.reference}."}

rules:
  - id: E1
    name: Nothing to pay
    when: {intent: expense, amount: {lte: 0}}
    action: ACT_REFUSE
    params: {content: The amount must be above 0.}
  - id: E2
    name: Large expense
    when: {intent: expense, amount: {gt: 2000}}
    action: ACT_REIMBURSE
    approval: true
    approvers: 2
  - id: E3
    name: Small meal with a receipt
    when: {intent: expense, category: meals, amount: {lte: 15}, receipt: true}
    action: ACT_REIMBURSE
  - id: E4
    name: Any other expense
    description: Staff decide these one by one, until their verdicts show where a rule could.
    when: {intent: expense}
    action: ACT_REIMBURSE
    approval: true

fallback: {content: "I can only take expense claims. What did you buy, and what did it cost?"}

invariants:
  - {name: Large expenses need staff, when: {amount: {gt: 2000}}, action: ACT_REIMBURSE, requires: [approval]}

scenarios:
  - name: A sandwich is paid back at once
    given:
      intent: expense
      entities: {category: meals, amount: 6.50, receipt: true}
      context: {employee: sam}
    expect: {outcome: execute, action: ACT_REIMBURSE}
  - name: A laptop waits for staff
    given:
      intent: expense
      entities: {category: equipment, amount: 2400, receipt: true}
      context: {employee: sam}
    expect: {outcome: hold, requires: [approval]}
  - name: A claim with no amount is asked for one
    given:
      intent: expense
      entities: {category: travel, receipt: true}
      context: {employee: sam}
    expect: {outcome: ask, missing: [amount]}
