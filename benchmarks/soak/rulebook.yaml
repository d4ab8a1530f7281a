name: Soak

intents:
  track: {description: Asks where an order is.}
  voucher: {description: Wants a voucher for an order.}
  relabel: {description: Wants a new label for a parcel.}
  refund: {description: Wants money back.}
  recall: {description: Wants a parcel stopped and its order refunded.}

lookups:
  order: {connection: shop, get: "/orders/{order_id}"}

fields:
  order_id: {type: string, from: user, pattern: "[AL][0-9]{7}", ask: "Which order?"}
  customer_id: {type: string, from: context, subject: true}
  total: {type: number, from: state, expr: order.total}

levels:
  none: {effect: false}
  reversible: {effect: true}
  irreversible: {effect: true, requires: [confirmation]}

actions:
  ACT_TRACK:
    level: none
    params: [order_id]
    tool: track
    run: {connection: shop, get: "/orders/{order_id}"}
  ACT_VOUCHER:
    level: reversible
    params: [order_id]
    tool: voucher
    run: {connection: shop, post: /voucher}
  ACT_LABEL:
    level: reversible
    params: [order_id]
    idempotent: true
    tool: label
    run: {connection: shop, post: /label}
  ACT_REFUND:
    level: irreversible
    params: [order_id, total]
    exclusive: [order_id]
    prechecks:
      - {expr: "!order.refunded", message: This order has already been refunded.}
    tool: refund
    run: {connection: shop, post: /refund}
  ACT_RECALL:
    level: irreversible
    steps: [ACT_LABEL, ACT_REFUND]

rules:
  - {id: R1, when: {intent: track}, action: ACT_TRACK}
  - {id: R2, when: {intent: voucher}, action: ACT_VOUCHER}
  - {id: R3, when: {intent: relabel}, action: ACT_LABEL}
  - {id: R4, when: {intent: refund, total: {gt: 500}}, action: ACT_REFUND, approval: true}
  - {id: R5, when: {intent: refund}, action: ACT_REFUND}
  - {id: R6, when: {intent: recall, total: {lte: 500}}, action: ACT_RECALL}
