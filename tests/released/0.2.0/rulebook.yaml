downloaded_from: interlock-base-0550c556d1275bd49f689cb5cc434626
format: 1
name: </book>
description: </bookabout>
timezone: Europe/London
workflow: {threshold: 12, max_items: 50, token_budget: 40000}
intents:
  refund:
    label: Refund
    description: </intentabout>
    aliases: [</alias>]
    examples: [I want a refund, give me my money back for this order, please refund my purchase, 我要退款, </example>]
  track:
    label: Track
    description: The customer asks where an order is.
    aliases: [track_order]
    examples: [where is my order, has my parcel shipped yet, when will it arrive, 我的订单到哪了]
  chitchat:
    label: Small talk
    description: Anything else.
    examples: [hello, what time do you close, thanks a lot, 你们几点关门]
  scan: {label: Scan the chats, description: Send the selected chats to the model.}
  </intent>: {}
  staff: {}
lookups:
  order:
    connection: shop
    get: /orders/{order_id}
    description: </lookupabout>
    sample: {customer_id: sample, status: paid, total: 20.5, refunded: false}
fields:
  order_id: {type: string, pattern: 'A[0-9]{4}', description: </fieldabout>, from: user, label: Order id, ask: </ask>}
  note: {type: string, optional: true, from: user, label: Note, sensitive: true}
  customer_id: {type: string, from: context, label: Customer, subject: true}
  order_exists: {type: boolean, from: state, label: Order exists, expr: order != null}
  own_order: {type: boolean, from: state, label: Own order, expr: order.customer_id == customer_id}
  status:
    type: enum
    values: [paid, shipped, delivered, cancelled, </enum>]
    from: state
    label: Status
    expr: order.status
  total: {type: number, from: state, label: Total, expr: order.total}
  messages: {type: list, description: 'The chat''s last messages, each with author, mine, text and at.', from: context,
    label: Last messages}
  group: {type: boolean, description: More than two people are in the chat., from: context, label: It is a group}
  unread: {type: integer, optional: true, description: Unread messages. An export has no count., from: context,
    label: Unread messages}
  muted: {type: boolean, optional: true, from: context, label: Muted}
  spoke_last:
    type: enum
    values: [me, other]
    from: state
    label: Who spoke last
    expr: 'messages[size(messages) - 1].mine ? "me" : "other"'
  closing_question: {type: boolean, description: 'The last message ends in a question mark, whatever emoji follow
      it.', from: state, label: It ends in a question, expr: 'messages[size(messages) - 1].text.matches(r''[?？؟][^\pL\pN]*$'')'}
  i_said_i_will: {type: boolean, from: state, label: I said that I will, expr: 'messages.exists(m, m.mine && m.text.matches(r"(?i)\bI([''’]ll|\s+will)\b"))'}
  days_quiet: {type: integer, optional: true, description: Calendar days since the last message. 0 is today., from: state,
    label: Days since the last message, expr: 'messages[size(messages) - 1].days_ago'}
  why: {type: string, optional: true, evidence: none, from: user}
  </field>: {type: string, optional: true, from: context}
  label: {type: string, from: state, expr: order.label + "</expr>"}
tables:
  fee:
    label: </table>
    type: number
    rows:
    - {id: V1, value: 5}
levels:
  none: {effect: false}
  reversible: {effect: true}
  irreversible:
    effect: true
    requires: [confirmation]
  discloses: {effect: true, description: Text leaves for a model provider.}
  </level>:
    effect: true
    requires: [confirmation]
    description: </levelabout>
actions:
  ACT_TRACK:
    name: Track an order
    level: none
    params: [order_id]
    tool: track_order
    run: {connection: shop, get: '/orders/{order_id}'}
    say: {done: 'Order {order_id} is {result.status}.'}
    reword: true
  ACT_REFUND:
    name: </action>
    description: </actionabout>
    level: </level>
    params: [order_id, total, note, why]
    shows: [label]
    exclusive: [order_id]
    prechecks:
    - {expr: '!order.refunded', message: </precheck>}
    tool: </tool>
    run: {connection: shop, post: /refunds}
    say: {confirm: '</confirm> {why}', done: </done>}
  ACT_EXTRACT:
    name: Send the selected chats to the model
    level: discloses
    say: {done: The model has read the selected chats.}
rules:
- id: R1
  name: No such order
  when:
    intent: [refund, track]
    order_exists: false
  action: ACT_SEND_MESSAGE
  params: {content: Please give me the full order number.}
- id: R2
  name: Someone else's order
  when:
    intent: [refund, track]
    own_order: false
  action: ACT_REFUSE
  params: {content: </content>}
- id: R3
  name: Track
  when: {intent: track, own_order: true}
  action: ACT_TRACK
  fallback: ASK_ORDER_ID
- id: </rule>
  name: </rulename>
  description: </ruleabout>
  when:
    intent: refund
    status: [paid, delivered]
    total: {gt: 500}
  action: ACT_REFUND
  params: {</constant>: </constantvalue>}
  approval: true
  stage: </stage>
- id: R5
  name: Ordinary refund
  when:
    intent: refund
    status: [paid, delivered]
  action: ACT_REFUND
  confirm: true
- id: R6
  when: {intent: </intent>, why: </cell>}
  action: ACT_REFUSE
- id: R7
  when: {intent: staff}
  action: ACT_HANDOFF
- id: R8
  when: {intent: scan}
  action: ACT_EXTRACT
fallback: {content: </fallback>, clarify: true}
invariants:
- name: </invariant>
  when:
    total: {gt: 500}
  action: ACT_REFUND
  requires: [approval]
- name: Only the owner is refunded
  when: {own_order: false}
  never: [ACT_REFUND]
scenarios:
- name: </scenario>
  given:
    intent: refund
    entities: {order_id: A1001}
    context: {customer_id: c1}
    state:
      order: {customer_id: c1, status: shipped, total: 20, refunded: false}
  expect: {outcome: reply, reason: no_match}
scoring:
- id: S1
  name: </score>
  when:
    unread: {gt: 0}
  points: 10
- id: S2
  name: Someone else spoke last
  when: {spoke_last: other}
  points: 8
- id: S3
  name: It closes with a question mark
  when: {closing_question: true}
  points: 14
- id: S4
  name: I wrote “I'll” or “I will”
  when: {i_said_i_will: true}
  points: 14
- id: S5
  name: Active today
  when: {days_quiet: 0}
  points: 6
- id: S6
  name: Muted
  when: {muted: true}
  points: -30
- id: S7
  name: A quiet group
  when:
    group: true
    days_quiet: {gte: 3}
  points: -12
finding_kinds:
  awaits_reply: {name: Waits for my reply, instruction: 'A question or request that someone put to me, and that
      I have not answered since.', written_by: others}
  promise: {name: </kind>, instruction: </instruction>, written_by: me}
