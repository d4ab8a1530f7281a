name: Bookshop
intents:
  refund_order: {description: Refund a whole order}
lookups:
  order: {tool: get_order, arguments: {order_id: "{order_id}"}}
  customer: {tool: get_customer, arguments: {customer_id: "{order.customer_id}"}}
fields:
  order_id: {type: integer, from: user}
  customer_id: {type: string, from: context, subject: true}
  is_theirs: {type: boolean, from: state, expr: order != null && order.customer_id == customer_id}
  status: {type: string, from: state, expr: order.status}
  total: {type: number, from: state, expr: order.total}
  earlier_refunds: {type: integer, from: state, expr: customer.refunds}
levels:
  money: {effect: true, requires: [confirmation]}
actions:
  ACT_REFUND:
    name: Refund an order
    level: money
    tool: refund_order
    params: [order_id]
    exclusive: [order_id]
    say:
      confirm: "Shall I refund order {order_id}, for {total:money(USD)}?"
rules:
  - id: R1
    when: {intent: refund_order, is_theirs: false}
    action: ACT_REFUSE
    params: {content: I can't find that order on your account.}
  - id: R2
    when: {intent: refund_order, status: delivered, total: {lte: 100}, earlier_refunds: {lte: 2}}
    action: ACT_REFUND
  - id: R3
    when: {intent: refund_order, status: delivered}
    action: ACT_REFUND
    approval: true
  - id: R4
    when: {intent: refund_order}
    action: ACT_REFUSE
    params: {content: Only a delivered order can be refunded.}
