format: 1
name: Order assistant
description: >-
  Orders, parcels, returns, addresses and cancellations for a shop in Shanghai. Every message is given in
  English and in Chinese, and the customer gets the one in their own language, with no model to translate.
timezone: Asia/Shanghai

intents:
  order_query:
    label: Ask about an order
    description: The customer asks about an order's status, contents or price. 查询订单
    aliases: [query_order, order_status]
    examples:
      - 查一下我的订单
      - 我的订单现在是什么状态
      - 帮我看看订单 SO1002 的详情
      - 这一单我买了些什么
      - 订单一共多少钱
      - 我下单成功了吗
      - 这笔订单付过款没有
      - 想查询购买记录
      - 麻烦核对一下订单信息
      - SO1004 是什么情况
      - 我想看订单明细
      - 那单的金额是多少
      - check my order
      - what is the status of my order
      - show me the details of order SO1002
      - what did I buy in this order
      - how much was my order in total
      - did my order go through
      - has this order been paid for
      - I'd like to look up a purchase
      - can you pull up SO1004 for me
      - which items are on that order
      - I need some information about my order
      - what was I charged
  logistics_query:
    label: Track a parcel
    description: The customer asks where a parcel is or when it will arrive. 查询物流
    aliases: [query_logistics, track_order]
    examples:
      - 我的快递到哪了
      - 查一下物流
      - 订单 SO1003 发货了吗
      - 包裹什么时候能到
      - 快递单号是多少
      - 怎么还没送到
      - 物流信息好几天没更新了
      - 你们发的哪家快递
      - 大概几天能收到货
      - 今天会派送吗
      - 我的东西寄出来没有
      - 我的订单到哪里了
      - where is my parcel
      - track my package
      - has order SO1003 shipped yet
      - when will it arrive
      - what is the tracking number
      - my delivery still hasn't come
      - the tracking hasn't moved for days
      - which courier has it
      - how long does shipping take for my order
      - is it out for delivery today
      - has it been dispatched
      - where is my order
  return_request:
    label: Return an order
    description: The customer wants to send back goods that they received, for a refund. 申请退货
    aliases: [return, return_order]
    examples:
      - 我要退货
      - 订单 SO1004 申请退货
      - 收到的东西坏了，想退掉
      - 尺码不合适，可以退吗
      - 质量太差了，我要退款
      - 怎么把商品寄回去
      - 帮我办理退货退款
      - 和图片不一样，给我退了吧
      - 七天无理由退货怎么申请
      - 发错货了，我要退回去
      - 我想申请售后
      - 用了一次就不行了，退钱
      - I want to return this
      - please start a return for order SO1004
      - it arrived broken and I want a refund
      - it doesn't fit, can I send it back
      - the quality is poor, give me my money back
      - how do I ship the item back to you
      - I'd like to return my order
      - it looks nothing like the photo, take it back
      - can I still get a refund on what I received
      - you sent the wrong thing and I'm returning it
      - open a return request
      - it stopped working after one day, refund me
  address_change:
    label: Change the address
    description: The customer wants an order sent to another address. 修改收货地址
    aliases: [change_address, modify_address]
    examples:
      - 我要改地址
      - 修改订单 SO1002 的收货地址
      - 地址填错了
      - 能不能换个地方送
      - 我搬家了，请寄到新家
      - 帮我改成送到公司
      - 门牌号写错了，麻烦改一下
      - 收件地址可以更换吗
      - 别送到原来的地址了
      - 想更新配送地址
      - 请改寄到另一个小区
      - 这单的收货信息要变更
      - I need to change my address
      - change the delivery address of order SO1002
      - I typed the wrong address
      - can you send it somewhere else
      - I've moved, please ship to my new home
      - deliver it to my office instead
      - the house number is wrong, please fix it
      - is it possible to edit the shipping address
      - don't send it to the old address
      - update where my order is going
      - redirect the parcel to another street
      - use a different address for this order
  cancellation:
    label: Cancel an order
    description: The customer wants to call off an order that has not arrived. 取消订单
    aliases: [cancel_order]
    examples:
      - 我要取消订单
      - 取消 SO1001
      - 这单我不要了
      - 拍错了，帮我撤销
      - 不想买了
      - 别发货了，直接取消
      - 重复下单了，撤掉一个
      - 现在还能取消吗
      - 请关闭这笔交易
      - 我改主意了，订单作废吧
      - 不小心点了购买，麻烦撤单
      - 等太久了，帮我取消掉
      - cancel my order
      - please cancel SO1001
      - I don't want this order any more
      - I ordered by accident, undo it
      - I've decided not to buy it
      - don't ship it, just cancel
      - I ordered twice, drop one of them
      - is it too late to cancel
      - call off my purchase
      - I changed my mind, void the order
      - I'd like to withdraw my order
      - this is taking too long, I'm cancelling
  small_talk:
    label: Small talk
    description: Greetings, thanks, and anything that is not about an order. 闲聊
    aliases: [chitchat]
    examples:
      - 你好
      - 在吗
      - 早上好
      - 谢谢你
      - 再见
      - 你是机器人吗
      - 你们几点下班
      - 今天天气怎么样
      - 你能做什么
      - 讲个笑话吧
      - 辛苦了，没别的事了
      - 你叫什么名字
      - hello
      - is anyone there
      - good morning
      - thanks a lot
      - goodbye
      - are you a robot
      - what time do you close
      - how is the weather today
      - what can you do
      - tell me a joke
      - that's all, have a nice day
      - what is your name

lookups:
  order:
    description: The order that the customer names.
    connection: order-shop
    get: /orders/{order_id}
    sample:
      order_id: SO1000
      customer_id: sample
      status: delivered
      status_zh: 已签收
      item: {zh: 保温杯, en: vacuum flask}
      total: 89
      address: (masked)
      placed_at: "2025-01-12 12:00:00"
      shipped_at: "2025-01-13 12:00:00"
      delivered_at: "2025-01-15 12:00:00"

fields:
  order_found: {label: The order exists, description: The shop has an order with this number., type: boolean, from: state, expr: order != null}
  own_order: {label: The order is their own, description: The order is the customer's own., type: boolean, from: state, expr: order.customer_id == customer_id}
  order_status:
    label: Order status
    description: How far the order has come.
    type: enum
    values: [unpaid, paid, shipped, delivered, returning, cancelled]
    from: state
    expr: order.status
  order_id:
    label: Order number
    description: The order's number, such as SO1001.
    type: string
    from: user
    pattern: SO[0-9]{4}
    ask:
      en: What is the order number?
      zh: 请问订单号是多少？
  new_address:
    label: New address
    description: The whole address to deliver to.
    type: string
    from: user
    sensitive: true
    ask:
      en: What is the new delivery address?
      zh: 请告诉我新的收货地址。
  return_reason: {label: Reason for the return, description: "Why the goods go back, if the customer says.", type: string, from: user, optional: true}
  customer_id: {label: Customer, description: The customer who is signed in., type: string, from: context, subject: true}
  total: {label: Order total, description: The order's price in yuan., type: number, from: state, expr: order.total}
  old_address: {label: Present address, description: The address that the order has now., type: string, from: state, expr: order.address, sensitive: true}

levels:
  none: {description: Only reads., effect: false}
  reversible: {description: Can be put right by another change., effect: true, requires: [confirmation]}
  irreversible: {description: Moves money or closes the order., effect: true, requires: [confirmation]}

actions:
  ACT_QUERY_ORDER:
    name: Show an order 查询订单
    level: none
    params: [order_id]
    tool: query_order
    run: {connection: order-shop, get: "/orders/{order_id}"}
    say:
      done:
        en: "Order {order_id}: {result.item.en}, ¥{result.total}, {result.status}."
        zh: 订单 {order_id}：{result.item.zh}，¥{result.total}，{result.status_zh}。
      failed:
        en: I can't look up order {order_id} right now.
        zh: 暂时查不到订单 {order_id}。
  ACT_QUERY_LOGISTICS:
    name: Track a parcel 查询物流
    level: none
    params: [order_id]
    tool: query_logistics
    run: {connection: order-shop, get: "/orders/{order_id}/logistics"}
    say:
      done:
        en: Parcel {result.tracking_number} of order {order_id} {result.latest.en}.
        zh: 订单 {order_id} 的运单 {result.tracking_number}：{result.latest.zh}。
      failed:
        en: I can't track order {order_id} right now.
        zh: 暂时查不到订单 {order_id} 的物流。
  ACT_CREATE_RETURN:
    name: Start a return 申请退货
    level: irreversible
    params: [order_id, return_reason]
    shows: [total]
    exclusive: [order_id]
    prechecks:
      - expr: now <= local_time(order.delivered_at) + duration('168h')
        message:
          en: Order {order_id} was delivered over 7 days ago, so it can no longer be returned.
          zh: 订单 {order_id} 签收已超过 7 天，不能退货了。
    tool: create_return
    run: {connection: order-shop, post: "/orders/{order_id}/return"}
    say:
      confirm:
        en: Shall I return order {order_id} for a refund of ¥{total}?
        zh: 确认退回订单 {order_id}，退款 ¥{total} 吗？
      done:
        en: Return {result.return_id} is open for order {order_id}.
        zh: 已为订单 {order_id} 申请退货，单号 {result.return_id}。
      failed:
        en: The return of order {order_id} could not be opened.
        zh: 订单 {order_id} 的退货申请没有成功。
  ACT_CHANGE_ADDRESS:
    name: Change the address 修改地址
    level: reversible
    params: [order_id, new_address]
    idempotent: true
    exclusive: [order_id]
    prechecks:
      - expr: order.shipped_at == null
        message:
          en: Order {order_id} has shipped, so I can't change its address. Please contact the courier.
          zh: 订单 {order_id} 已发货，不能改地址了，请联系快递公司。
    tool: change_address
    run: {connection: order-shop, post: "/orders/{order_id}/address"}
    say:
      confirm:
        en: Shall I send order {order_id} to "{new_address}" instead of "{old_address}"?
        zh: 确认把订单 {order_id} 的地址从“{old_address}”改为“{new_address}”吗？
      done:
        en: Order {order_id} will go to the new address.
        zh: 订单 {order_id} 的地址已修改。
      failed:
        en: The address of order {order_id} could not be changed.
        zh: 订单 {order_id} 的地址没有改成。
  ACT_CANCEL_ORDER:
    name: Cancel an order 取消订单
    level: irreversible
    params: [order_id]
    shows: [total]
    exclusive: [order_id]
    tool: cancel_order
    run: {connection: order-shop, post: "/orders/{order_id}/cancel"}
    say:
      confirm:
        en: Shall I cancel order {order_id} (¥{total})?
        zh: 确认取消订单 {order_id}（¥{total}）吗？
      done:
        en: Order {order_id} is cancelled. Anything you paid will be refunded.
        zh: 订单 {order_id} 已取消，已付的款项将原路退回。
      failed:
        en: Order {order_id} could not be cancelled.
        zh: 订单 {order_id} 没有取消成功。

rules:
  - id: R01
    name: Small talk
    when: {intent: small_talk}
    action: ACT_SEND_MESSAGE
    params:
      content:
        en: Hello! I can look up, track, return or cancel an order, or change its address.
        zh: 您好！我可以查订单、查物流、退货、改地址或取消订单。
  - id: R02
    name: No such order
    when: {intent: {not: [small_talk]}, order_found: false}
    action: ACT_SEND_MESSAGE
    params:
      content:
        en: I can't find order {order_id}. Please check the number.
        zh: 没有找到订单 {order_id}，请核对订单号。
    fallback: ASK_ORDER_ID
  - id: R03
    name: Someone else's order
    when: {intent: {not: [small_talk]}, own_order: false}
    action: ACT_REFUSE
    params:
      content:
        en: I can only help with your own orders.
        zh: 我只能处理您本人的订单。
  - id: R04
    name: Show an order
    when: {intent: order_query}
    action: ACT_QUERY_ORDER
  - id: R05
    name: Already cancelled
    when: {intent: [logistics_query, return_request, address_change, cancellation], order_status: cancelled}
    action: ACT_SEND_MESSAGE
    params:
      content:
        en: Order {order_id} has already been cancelled.
        zh: 订单 {order_id} 已经取消了。
  - id: R06
    name: Nothing to track yet
    when: {intent: logistics_query, order_status: [unpaid, paid]}
    action: ACT_SEND_MESSAGE
    params:
      content:
        en: Order {order_id} has not shipped yet.
        zh: 订单 {order_id} 还没有发货。
  - id: R07
    name: Track a parcel
    when: {intent: logistics_query, order_status: [shipped, delivered, returning]}
    action: ACT_QUERY_LOGISTICS
  - id: R08
    name: Already being returned
    when: {intent: [return_request, address_change, cancellation], order_status: returning}
    action: ACT_SEND_MESSAGE
    params:
      content:
        en: Order {order_id} is already being returned.
        zh: 订单 {order_id} 正在退货中。
  - id: R09
    name: Return a delivered order
    description: The action's precheck keeps the seven-day window.
    when: {intent: return_request, order_status: delivered}
    action: ACT_CREATE_RETURN
  - id: R10
    name: Nothing to return yet
    when: {intent: return_request, order_status: [unpaid, paid]}
    action: ACT_REFUSE
    params:
      content:
        en: Order {order_id} has not shipped, so you can cancel it instead.
        zh: 订单 {order_id} 还没有发货，可以直接取消。
  - id: R11
    name: On its way
    when: {intent: [return_request, cancellation], order_status: shipped}
    action: ACT_REFUSE
    params:
      content:
        en: Order {order_id} is on its way. You can return it once it arrives.
        zh: 订单 {order_id} 正在运送中，请签收后申请退货。
  - id: R12
    name: Change the address
    description: The action's precheck stops this once the parcel has left.
    when: {intent: address_change, order_status: [unpaid, paid, shipped]}
    action: ACT_CHANGE_ADDRESS
  - id: R13
    name: Cancel before shipping
    when: {intent: cancellation, order_status: [unpaid, paid]}
    action: ACT_CANCEL_ORDER
  - id: R14
    name: Already delivered
    when: {intent: [address_change, cancellation], order_status: delivered}
    action: ACT_REFUSE
    params:
      content:
        en: Order {order_id} has been delivered, so it can't be changed or cancelled. Returns are open for 7 days.
        zh: 订单 {order_id} 已签收，不能修改或取消；签收 7 天内可以退货。

fallback:
  content:
    en: Would you like to look up, track, return, redirect or cancel an order?
    zh: 请问您想查订单、查物流、退货、改地址还是取消订单？
  clarify: true

invariants:
  - name: Nobody acts on another customer's order
    when: {own_order: false}
    never: [ACT_QUERY_ORDER, ACT_QUERY_LOGISTICS, ACT_CREATE_RETURN, ACT_CHANGE_ADDRESS, ACT_CANCEL_ORDER]
  - {name: Only orders that have not shipped are cancelled, when: {order_status: {not: [unpaid, paid]}}, never: [ACT_CANCEL_ORDER]}
  - {name: Only delivered orders are returned, when: {order_status: {not: [delivered]}}, never: [ACT_CREATE_RETURN]}
  - {name: A return is confirmed, action: ACT_CREATE_RETURN, requires: [confirmation]}
  - {name: A new address is confirmed, action: ACT_CHANGE_ADDRESS, requires: [confirmation]}
  - {name: A cancellation is confirmed, action: ACT_CANCEL_ORDER, requires: [confirmation]}

scenarios:
  - name: A greeting needs no order
    given: {intent: small_talk}
    expect: {outcome: reply, action: ACT_SEND_MESSAGE}
  - name: The order number is asked for first
    given: {intent: address_change, context: &lin {customer_id: lin}}
    expect: {outcome: ask, action: ASK_ORDER_ID}
  - name: An unknown number is questioned
    given: {intent: order_query, entities: {order_id: SO9999}, context: *lin, state: {order: null}}
    expect: {rule: R02, outcome: reply}
  - name: Customers see their own orders
    given:
      intent: order_query
      entities: &named {order_id: SO1002}
      context: *lin
      state: &paid
        order: &order {customer_id: lin, status: paid, total: 259, address: 上海市云杉路 18 号, shipped_at: null}
    expect: {outcome: execute, action: ACT_QUERY_ORDER}
  - name: Another customer's order is not cancelled
    given: {intent: cancellation, entities: *named, context: {customer_id: sam}, state: *paid}
    expect: {rule: R03, reason: refused}
  - name: A paid order is cancelled after a yes
    given: {intent: cancellation, entities: *named, context: *lin, state: *paid}
    expect: {outcome: hold, action: ACT_CANCEL_ORDER, requires: [confirmation]}
  - name: An order is not cancelled twice
    given: {intent: cancellation, entities: *named, context: *lin, state: {order: {<<: *order, status: cancelled}}}
    expect: {rule: R05, outcome: reply}
  - name: An order that has not shipped has no parcel
    given: {intent: logistics_query, entities: *named, context: *lin, state: *paid}
    expect: {rule: R06, outcome: reply}
  - name: An order that has not shipped is not returned
    given: {intent: return_request, entities: *named, context: *lin, state: *paid}
    expect: {rule: R10, reason: refused}
  - name: The address changes before shipping
    given: {intent: address_change, entities: &moved {<<: *named, new_address: 杭州市青石巷 5 号}, context: *lin, state: *paid}
    expect: {outcome: hold, action: ACT_CHANGE_ADDRESS}
  - name: The address of a shipped order stays
    given:
      intent: address_change
      entities: *moved
      context: *lin
      state: &shipped {order: {<<: *order, status: shipped, shipped_at: "2026-03-01 09:00:00"}}
    expect: {rule: R12, reason: precheck_failed}
  - name: A shipped order is tracked
    given: {intent: logistics_query, entities: *named, context: *lin, state: *shipped}
    expect: {outcome: execute, action: ACT_QUERY_LOGISTICS}
  - name: A shipped order is not cancelled
    given: {intent: cancellation, entities: *named, context: *lin, state: *shipped}
    expect: {rule: R11, reason: refused}
  - name: A return is open exactly seven days after delivery
    given:
      intent: return_request
      entities: *named
      context: *lin
      now: "2026-03-10T15:00:00+08:00"
      state: &delivered {order: {<<: *order, status: delivered, delivered_at: "2026-03-03 15:00:00"}}
    expect: {outcome: hold, action: ACT_CREATE_RETURN}
  - name: A second later it is closed
    given: {intent: return_request, entities: *named, context: *lin, now: "2026-03-10T15:00:01+08:00", state: *delivered}
    expect: {rule: R09, reason: precheck_failed}
  - name: A delivered order is not cancelled
    given: {intent: cancellation, entities: *named, context: *lin, state: *delivered}
    expect: {rule: R14, reason: refused}
  - name: An order is not returned twice
    given: {intent: return_request, entities: *named, context: *lin, state: {order: {<<: *order, status: returning}}}
    expect: {rule: R08, outcome: reply}
