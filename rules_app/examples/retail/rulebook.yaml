format: 1
name: Retail support
description: >-
  The retail policy of τ-bench (Sierra, MIT licence), restated as a table. Read it from the top:
  who is asking, whose order it is, its status, the items, the payment, and then what may be done.
timezone: EST
own_question_counts: true

intents:
  find_user_id_by_email:
    label: Find the customer by email
    description: Identify the customer by their email address.
    examples: [my email address is, you can find me by my email, look up my account by email]
  find_user_id_by_name_zip:
    label: Find the customer by name
    description: Identify the customer by their name and zip code.
    examples: [here are my name and zip code, I forgot which email I used, find my account by name]
  get_user_details:
    label: See the profile
    description: Show the customer's profile, with their payment methods and orders.
    examples: [show my profile, which orders do I have, what is left on my gift card]
  get_order_details:
    label: See an order
    description: Show one order.
    examples: [what is the status of my order, where is my parcel, what was in that order]
  list_all_product_types:
    label: List the products
    description: List the products that the shop sells.
    examples: [what do you sell, show me the catalog, list all your products]
  get_product_details:
    label: See a product
    description: Show one product with its variants, prices and stock.
    examples: [which colours does this come in, is a larger size in stock, how much is this product]
  cancel_pending_order:
    label: Cancel an order
    description: Cancel an order that the warehouse has not processed yet.
    examples: [cancel my order, I don't want this order any more, please call off my purchase]
  modify_pending_order_address:
    label: Change an order's address
    description: Send a pending order to another address.
    examples: [ship this order somewhere else, the delivery address is wrong, redirect my order]
  modify_pending_order_payment:
    label: Change an order's payment
    description: Pay for a pending order with another payment method.
    examples: [charge my other card instead, pay for it with my gift card, switch the payment method]
  modify_pending_order_items:
    label: Change an order's items
    description: Swap items in a pending order for other variants of the same products.
    examples: [change the colour before it ships, I picked the wrong size just now, alter an item in my order]
  return_delivered_order_items:
    label: Return items
    description: Send back items from a delivered order for a refund.
    examples: [I want to return this, can I send it back for a refund, it arrived and I want my money back]
  exchange_delivered_order_items:
    label: Exchange items
    description: Trade items from a delivered order for other variants of the same products.
    examples: [I want to exchange this, it arrived and is too small, trade the one I got for another colour]
  modify_user_address:
    label: Change the default address
    description: Change the default address in the customer's profile.
    examples: [I have moved house, update my default address, change the address on my account]
  calculate:
    label: Calculate
    description: The agent's calculator.
    examples: [add these numbers up, work out this sum]
  think:
    label: Think
    description: The agent's notepad.
    examples: [make a note, note this down]
  transfer_to_human_agents:
    label: Talk to a person
    description: Pass the customer to staff. Only for a request that no other intent covers.
    examples: [let me talk to a person, I need a human, put me through to your staff]

lookups:
  order:
    description: The order that the request names.
    connection: retail-shop
    get: /orders/{order_id}
    tool: get_order_details
    arguments: {order_id: "{order_id}"}
    not_found: not found
    sample: &sample_order
      order_id: "#R1000"
      user_id: sample
      status: pending
      address: &sample_address
        {address1: (masked), address2: (masked), city: (masked), state: (masked), country: USA, zip: (masked)}
      items: [{name: Teapot, product_id: teapot, item_id: teapot-s-white, price: 24.1, options: {size: small, colour: white}}]
      fulfillments: []
      payment_history: [{transaction_type: payment, amount: 24.1, payment_method_id: id_1}]
  user:
    description: The profile of the customer who is signed in.
    connection: retail-shop
    get: /users/{customer_id}
    tool: get_user_details
    arguments: {user_id: "{customer_id}"}
    not_found: not found
    sample:
      user_id: sample
      name: {first_name: (masked), last_name: (masked)}
      address: *sample_address
      email: (masked)
      orders: ["#R1000"]
      payment_methods:
        id_1: {id: id_1, source: credit_card, brand: visa, last_four: (masked)}
        id_2: {id: id_2, source: gift_card, balance: 40}
  products:
    description: The products in that order, by product id.
    connection: retail-shop
    each: order.items.map(item, item.product_id)
    get: /products/{each}
    tool: get_product_details
    arguments: {product_id: "{each}"}
    not_found: not found
    sample:
      name: Teapot
      product_id: teapot
      variants:
        teapot-s-white: {item_id: teapot-s-white, options: {size: small, colour: white}, available: true, price: 24.1}
  orders:
    description: All the customer's orders. They are read only for labels, to tell one order from the others.
    connection: retail-shop
    each: user.orders
    get: /orders/{each}
    tool: get_order_details
    arguments: {order_id: "{each}"}
    not_found: not found
    sample: *sample_order

fields:
  # The table's columns, in the order in which its rules test them.
  signed_in:
    label: Signed in
    description: The calling program, or a search by email or by name, has identified the customer.
    type: boolean
    from: state
    expr: customer_id != null && customer_id != ''
  has_profile:
    label: The customer is known
    description: The shop knows this customer.
    type: boolean
    from: state
    expr: user != null
  own_profile:
    label: The profile is their own
    description: The profile that the request names is the customer's own.
    type: boolean
    from: state
    expr: user_id == customer_id
  order_found:
    label: The order exists
    description: The shop has an order with this id.
    type: boolean
    from: state
    expr: order != null
  own_order:
    label: The order is their own
    description: The order is the customer's own.
    type: boolean
    from: state
    expr: order.user_id == customer_id
  order_status:
    label: Order status
    description: >-
      Such as pending, processed, delivered or cancelled. It is text, not a fixed list, so a status
      that is new to this table is refused like any other.
    type: string
    from: state
    expr: order.status
  items:
    label: Items named
    description: Whether the order holds the items named. An item named twice must be in it twice.
    type: enum
    values: [in_order, none_named, not_in_order]
    from: state
    expr: |-
      size(item_ids) == 0 ? 'none_named'
      : size(item_ids) <= size(order.items) && item_ids.all(id,
          size(item_ids.filter(other, other == id)) <= size(order.items.filter(item, item.item_id == id)))
        ? 'in_order'
      : 'not_in_order'
  new_items:
    label: New items
    description: Each item is replaced by another variant of its product that is in stock, or else the first fault.
    type: enum
    values: [in_stock, unpaired, same_item, other_product, out_of_stock]
    from: state
    expr: |-
      size(new_item_ids) != size(item_ids) ? 'unpaired'
      : lists.range(size(item_ids)).map(n,
          cel.bind(variants, products[named_items[n].product_id].variants,
            new_item_ids[n] == item_ids[n] ? 'same_item'
            : !(new_item_ids[n] in variants) ? 'other_product'
            : !variants[new_item_ids[n]].available ? 'out_of_stock'
            : 'in_stock')
        ).filter(verdict, verdict != 'in_stock')[?0].orValue('in_stock')
  payment:
    label: Kind of payment method
    description: >-
      The payment method named is not in the customer's profile, is the one that the order was first
      paid with, is a gift card besides that one, or is some other method of theirs.
    type: enum
    values: [not_theirs, original, gift_card, other]
    from: state
    expr: |-
      !(payment_method_id in user.payment_methods) ? 'not_theirs'
      : payment_method_id == order.payment_history[0].payment_method_id ? 'original'
      : user.payment_methods[payment_method_id].source == 'gift_card' ? 'gift_card'
      : 'other'
  payment_changed:
    label: The payment was changed before
    description: The order's payment method has been changed before.
    type: boolean
    from: state
    expr: size(order.payment_history.filter(entry, entry.transaction_type == 'payment')) > 1
  covers_total:
    label: The balance covers the total
    description: The payment method can pay for the whole order. Only a gift card can fall short.
    type: boolean
    from: state
    expr: |-
      cel.bind(method, user.payment_methods[payment_method_id],
        method.source != 'gift_card' || method.balance >= order_total)
  covers_difference:
    label: The balance covers the difference
    description: The payment method can pay the price difference. Only a gift card can fall short.
    type: boolean
    from: state
    expr: |-
      cel.bind(method, user.payment_methods[payment_method_id],
        method.source != 'gift_card' || method.balance >= price_difference)
  reason:
    label: Reason
    description: Why the customer cancels, in a few lower-case words.
    type: string
    from: user
    ask: Why are you cancelling? For example, "no longer needed" or "ordered by mistake".
    # The reason is in the customer's own words, so a question need not repeat it. It may not give the other one.
    labels: "[{'value': 'no longer needed'}, {'value': 'ordered by mistake'}]"
    implied: "true"

  # Who is asking, and the tools' other arguments.
  customer_id:
    label: Customer
    description: The user id of the one customer in this conversation, once they are identified.
    type: string
    from: context
    optional: true
    subject: true
  order_id:
    label: Order id
    description: The order's id, with its leading hash sign.
    type: string
    from: user
    evidence: shown
    ask: Which order is this about?
    # An order is known by what is in it, unless another with the same status holds that too.
    labels: |-
      user.orders.map(id, id in orders, orders[id].status == order.status
        ? dyn({'value': id, 'parts': orders[id].items.map(item, item.name), 'labels': orders[id].items.map(item, item.price),
            'context': [order.status, round(sum(orders[id].items.map(item, item.price)), 2)]
              + [user.name.first_name, user.name.last_name]
              + orders[id].address.map(part, orders[id].address[part])
              + orders[id].fulfillments.map(parcel, parcel.tracking_id).flatten()
              + (intent == 'cancel_pending_order'
                ? orders[id].items.map(item, item.options.map(key, [key, item.options[key]]).flatten()).flatten() : [])})
        : dyn({'value': id, 'context': orders[id].items.map(item, item.name)}))
      + [dyn({'labels': ['default address', 'account address', 'profile address', 'address on file'],
        'stands_for': user.?address.orValue({}).map(part, user.address[part])})]
  item_ids:
    label: Item ids
    description: The items to return or replace, one entry for each piece.
    type: list
    items: string
    from: user
    evidence: shown
    ask: Which items? Please name all of them.
    labels: |-
      order.items.map(item, {'value': item.item_id, 'name': item.name,
        'context': item.options.map(key, key) + {'Wristwatch': ['watch', 'watches', 'band'], 'Perfume': ['bottle'],
          'Bicycle': ['bike'], 'T-Shirt': ['tee'], 'Luggage Set': ['luggage', 'suitcase']}[?item.name].orValue([]),
        'labels': [item.price] +
        item.options.map(key, cel.bind(option, item.options[key],
          option == 'yes' ? [key] : option in ['no', 'none'] ? ['no ' + key] : option.matches('^[0-9]+$') ? [key + ' ' + option]
          : [option, {'S': 'small', 'M': 'medium', 'L': 'large'}[?option].orValue(option)])).flatten()})
  new_item_ids:
    label: New item ids
    description: The replacements, in the same order as the items that they replace.
    type: list
    items: string
    from: user
    evidence: shown
    ask: What would you like in place of each item?
    # A variant that is out of stock has no value: it cannot be meant, but to describe it is a contradiction.
    labels: |-
      named_items.map(item, item.product_id).distinct().map(product,
        products[product].variants.map(id, cel.bind(variant, products[product].variants[id], {
          'value': variant.available || id in item_ids ? dyn(id) : null,
          'name': products[product].name,
          'labels': [variant.price] + variant.options.map(key, cel.bind(option, variant.options[key],
            option == 'yes' ? [key] : option in ['no', 'none'] ? ['no ' + key] : option.matches('^[0-9]+$') ? [key + ' ' + option]
            : [option, {'S': 'small', 'M': 'medium', 'L': 'large'}[?option].orValue(option)])).flatten()
        }))).flatten()
  payment_method_id:
    label: Payment method
    description: The payment method to charge or refund.
    type: string
    from: user
    evidence: shown
    ask: Which of your payment methods shall I use?
    labels: &payment_labels |-
      user.payment_methods.map(id, cel.bind(method, user.payment_methods[id], dyn({
        'value': id,
        'name': method.source.replace('_', ' '),
        'context': method.source == 'gift_card' ? dyn([method.balance, 'ending in ' + id.substring(size(id) - 4), 'immediately', 'immediate', 'right away', 'instantly'])
          : dyn(['5 to 7 business days', '5-7 business days']),
        'labels': (method.source == 'credit_card' ? [method.brand, method.last_four] : [])
          + (id == order.payment_history[0].payment_method_id ? ['original payment', 'original method', 'original card'] : [])
      })))
      + [dyn({'labels': ['gift card', 'credit card', 'debit card', 'paypal', 'visa', 'mastercard', 'amex', 'store credit']})]
    implied: size(user.payment_methods) == 1
  product_id:
    label: Product id
    description: A product's id, which is not the id of any of its items.
    type: string
    from: user
    evidence: shown
    ask: Which product?
  user_id:
    label: Profile asked about
    description: The profile to show or change.
    type: string
    from: user
    evidence: shown
    ask: What is your user id?
    labels: |-
      [{'value': customer_id, 'context': [user.name.first_name, user.name.last_name],
        'labels': ['default', 'account address', 'profile', 'on your account', 'for your account', 'user address']}]
  email: {label: Email address, description: The customer's email address., type: string, from: user, sensitive: true, ask: "What is your email address?"}
  first_name: {label: First name, description: The customer's first name., type: string, from: user, ask: "What is your first name?"}
  last_name: {label: Last name, description: The customer's last name., type: string, from: user, ask: "What is your last name?"}
  address1: {label: Street, description: The street and number., type: string, from: user, evidence: shown, sensitive: true, ask: "What is the street address?"}
  address2: {label: Flat or suite, description: "The flat or suite, if any.", type: string, from: user, evidence: shown, sensitive: true, optional: true}
  city: {label: City, description: The city., type: string, from: user, evidence: shown, ask: "Which city?"}
  state: {label: State, description: The state or province., type: string, from: user, evidence: shown, ask: "Which state?"}
  country: {label: Country, description: The country., type: string, from: user, evidence: shown, ask: "Which country?", implied: country == user.address.country}
  zip: {label: Zip code, description: The zip code., type: string, from: user, evidence: shown, ask: "What is the zip code?"}
  summary: {label: Summary for staff, description: What staff should know when they take over., type: string, from: user, evidence: none, optional: true}
  expression: {label: Sum to work out, type: string, from: user, evidence: none}
  thought: {label: The agent's note, type: string, from: user, evidence: none}

  # Amounts, and the details that confirmations list.
  named_items:
    label: Details of the items named
    description: The order's own record of each item named, with the price that was paid.
    type: list
    from: state
    expr: item_ids.map(id, order.items.filter(item, item.item_id == id)[0])
  order_total:
    label: Order total
    description: What has been paid for the order, less refunds.
    type: number
    from: state
    expr: |-
      round(sum(order.payment_history.map(entry,
        entry.transaction_type == 'refund' ? -entry.amount : entry.amount)), 2)
  price_difference:
    label: Difference in price
    description: Today's price of the replacements, less what was paid for the items that they replace.
    type: number
    from: state
    expr: |-
      round(sum(
        lists.range(size(item_ids)).map(n, products[named_items[n].product_id].variants[new_item_ids[n]].price)
        + named_items.map(item, -item.price)), 2)
  paid_with:
    label: Paid with
    description: The method that now pays for the order.
    type: string
    from: state
    expr: order.payment_history.filter(entry, entry.transaction_type == 'payment').reverse()[0].payment_method_id
    labels: *payment_labels
    implied: "true"
  refund_text:
    label: Refund, in words
    description: How much goes back to the method that now pays for the order, and how soon.
    type: string
    from: state
    expr: |-
      '$%.2f goes back to %s %s'.format(
        [order_total, paid_with, paid_with.startsWith('gift_card') ? 'at once' : 'in 5 to 7 business days'])
  difference_text:
    label: Difference, in words
    description: The price difference, in words.
    type: string
    from: state
    expr: |-
      price_difference > 0.0 ? 'The price difference of $%.2f is charged to %s'.format([price_difference, payment_method_id])
      : price_difference < 0.0 ? 'The price difference of $%.2f goes back to %s'.format([-price_difference, payment_method_id])
      : 'There is no price difference'
  swaps_text:
    label: Swaps, in words
    description: Each item with its replacement's options.
    type: string
    from: state
    expr: |-
      lists.range(size(item_ids)).map(n,
        cel.bind(options, products[named_items[n].product_id].variants[new_item_ids[n]].options,
          '%s %s becomes %s (%s)'.format([named_items[n].name, item_ids[n], new_item_ids[n],
            options.map(key, key).sort().map(key, '%s: %s'.format([key, options[key]])).join(', ')]))
      ).join('; ')
  returns_text:
    label: Returns, in words
    description: The items that go back, and their refund.
    type: string
    from: state
    expr: |-
      '%s, for a refund of $%.2f'.format([
        named_items.map(item, item.name + ' ' + item.item_id).join(', '),
        double(sum(named_items.map(item, item.price)))])
  address_text:
    label: Address, in words
    description: The new address on one line.
    type: string
    from: state
    sensitive: true
    expr: "[address1, address2, city, state, zip, country].filter(part, part != null && part != '').join(', ')"

levels:
  none: {description: Only reads., effect: false}
  reversible: {description: Can be put right by another change., effect: true, requires: [confirmation]}
  irreversible: {description: Moves money or closes the order to changes., effect: true, requires: [confirmation]}

actions:
  ACT_FIND_BY_EMAIL:
    name: Find a customer by email
    level: none
    params: [email]
    tool: find_user_id_by_email
    run: {connection: retail-shop, get: "/user-ids/by-email?email={email}"}
    # The shop answers with a record, and an agent's own tool may answer with the bare id.
    identifies: &user_id "type(result) == map ? result.user_id : result"
    say:
      done: Thank you. Your user id is {result.user_id}.
      failed: I can't find an account with that email address.
  ACT_FIND_BY_NAME:
    name: Find a customer by name and zip code
    level: none
    params: [first_name, last_name, zip]
    tool: find_user_id_by_name_zip
    run: {connection: retail-shop, get: "/user-ids/by-name?first_name={first_name}&last_name={last_name}&zip={zip}"}
    identifies: *user_id
    say:
      done: Thank you. Your user id is {result.user_id}.
      failed: I can't find an account with that name and zip code.
  ACT_SHOW_PROFILE:
    name: Show the profile
    level: none
    params: [user_id]
    tool: get_user_details
    run: {connection: retail-shop, get: "/users/{user_id}"}
    say: {done: "Your orders: {result.orders}. Your payment methods: {result.payment_methods}."}
  ACT_SHOW_ORDER:
    name: Show an order
    level: none
    params: [order_id]
    tool: get_order_details
    run: {connection: retail-shop, get: "/orders/{order_id}"}
    say: {done: "The status of order {order_id} is {result.status}. Its items: {result.items}."}
  ACT_LIST_PRODUCTS:
    name: List the products
    level: none
    tool: list_all_product_types
    run: {connection: retail-shop, get: /products}
    say: {done: "Our products and their ids: {result.products}."}
  ACT_SHOW_PRODUCT:
    name: Show a product
    level: none
    params: [product_id]
    tool: get_product_details
    run: {connection: retail-shop, get: "/products/{product_id}"}
    say:
      done: "{result.name} comes in these variants: {result.variants}."
      failed: I can't find the product {product_id}.
  ACT_CANCEL_ORDER:
    name: Cancel an order
    level: irreversible
    params: [order_id, reason]
    shows: [order_total, paid_with]
    exclusive: [order_id]
    tool: cancel_pending_order
    run: {connection: retail-shop, post: "/orders/{order_id}/cancel"}
    # For replaying transcripts. Only a gift card has a balance, and a part that is not there is not added.
    # The amounts come from the result, since the agent may not have read the order.
    changes:
      order: result
      user.payment_methods[result.payment_history.filter(entry, entry.transaction_type == 'payment').reverse()[0].payment_method_id].balance: |-
        cel.bind(paid, result.payment_history.filter(entry, entry.transaction_type == 'payment').reverse()[0],
          user.payment_methods[paid.payment_method_id].balance + paid.amount)
    say:
      confirm: I will cancel order {order_id}, with the reason "{reason}". {refund_text}. Shall I go ahead?
      done: Order {order_id} is cancelled. {refund_text}.
      failed: Order {order_id} could not be cancelled.
  ACT_CHANGE_ORDER_ADDRESS:
    name: Change an order's address
    level: reversible
    params: [order_id, address1, address2, city, state, country, zip]
    idempotent: true
    exclusive: [order_id]
    tool: modify_pending_order_address
    run: {connection: retail-shop, post: "/orders/{order_id}/address"}
    changes: {order: result}
    say:
      confirm: I will send order {order_id} to {address_text}. Shall I go ahead?
      done: Order {order_id} will go to the new address.
      failed: The address of order {order_id} could not be changed.
  ACT_CHANGE_PAYMENT:
    name: Change an order's payment method
    description: Exclusive on the payment method too, so that two orders cannot spend one gift card balance.
    level: irreversible
    params: [order_id, payment_method_id]
    shows: [order_total]
    exclusive: [order_id, payment_method_id]
    tool: modify_pending_order_payment
    run: {connection: retail-shop, post: "/orders/{order_id}/payment"}
    changes:
      order: result
      user.payment_methods[result.payment_history[0].payment_method_id].balance: |-
        user.payment_methods[result.payment_history[0].payment_method_id].balance + result.payment_history[0].amount
      user.payment_methods[payment_method_id].balance: |-
        user.payment_methods[payment_method_id].balance - result.payment_history[0].amount
    say:
      confirm: >-
        I will charge order {order_id} in full to {payment_method_id}, and {refund_text}.
        The payment method can be changed only once. Shall I go ahead?
      done: Order {order_id} is now paid with {payment_method_id}, and {refund_text}.
      failed: The payment method of order {order_id} could not be changed.
  ACT_CHANGE_ITEMS:
    name: Change an order's items
    level: irreversible
    params: [order_id, item_ids, new_item_ids, payment_method_id]
    shows: [price_difference]
    exclusive: [order_id, payment_method_id]
    tool: modify_pending_order_items
    run: {connection: retail-shop, post: "/orders/{order_id}/items"}
    changes:
      order: result
      user.payment_methods[payment_method_id].balance: |-
        user.payment_methods[payment_method_id].balance + result.payment_history[0].amount
        - sum(result.payment_history.map(entry, entry.transaction_type == 'refund' ? -entry.amount : entry.amount))
    say:
      confirm: >-
        In order {order_id}, {swaps_text}. {difference_text}. Items can be changed only once, and after
        that the order cannot be changed or cancelled, so please check that nothing is left out.
        Shall I go ahead?
      done: The items of order {order_id} are changed. {difference_text}.
      failed: The items of order {order_id} could not be changed.
  ACT_RETURN_ITEMS:
    name: Return items
    level: irreversible
    params: [order_id, item_ids, payment_method_id]
    exclusive: [order_id]
    tool: return_delivered_order_items
    run: {connection: retail-shop, post: "/orders/{order_id}/return"}
    changes: {order: result}
    say:
      confirm: >-
        From order {order_id} you return {returns_text} to {payment_method_id}. An order allows only one
        return or exchange, so please check that nothing is left out. Shall I go ahead?
      done: Your return from order {order_id} is requested. We will email you how to send the items back.
      failed: The return from order {order_id} could not be requested.
  ACT_EXCHANGE_ITEMS:
    name: Exchange items
    level: irreversible
    params: [order_id, item_ids, new_item_ids, payment_method_id]
    shows: [price_difference]
    exclusive: [order_id, payment_method_id]
    tool: exchange_delivered_order_items
    run: {connection: retail-shop, post: "/orders/{order_id}/exchange"}
    changes: {order: result}
    say:
      confirm: >-
        In order {order_id}, {swaps_text}. {difference_text}. Items can be exchanged only once, so please
        check that nothing is left out. Shall I go ahead?
      done: >-
        Your exchange from order {order_id} is requested, and you need not order again.
        We will email you how to send the items back.
      failed: The exchange from order {order_id} could not be requested.
  ACT_CHANGE_DEFAULT_ADDRESS:
    name: Change the default address
    level: reversible
    params: [user_id, address1, address2, city, state, country, zip]
    idempotent: true
    exclusive: [user_id]
    tool: modify_user_address
    run: {connection: retail-shop, post: "/users/{user_id}/address"}
    changes: {user: "own_profile ? result : user"}
    say:
      confirm: I will set your default address to {address_text}. Shall I go ahead?
      done: Your default address is changed.
      failed: Your default address could not be changed.
  ACT_CALCULATE: {name: Calculate, level: none, params: [expression], tool: calculate}
  ACT_THINK: {name: Think, level: none, params: [thought], tool: think}

  ACT_TRANSFER:
    name: Transfer to staff
    level: none
    params: [summary]
    hands_off: true
    tool: transfer_to_human_agents
    run: {connection: retail-shop, post: /transfers}
    say:
      done: I'm transferring you to a member of our staff. Please stay with us.
      failed: I can't put you through just now, but our staff have this conversation and will answer you.

rules:
  # Who is asking.
  - id: R01
    name: Identify by email
    when: {intent: find_user_id_by_email}
    action: ACT_FIND_BY_EMAIL
    overrides: [{rule: R03, reason: This is how a customer becomes known., stamp: "0f1ce0a25405"}]
  - id: R02
    name: Identify by name and zip code
    when: {intent: find_user_id_by_name_zip}
    action: ACT_FIND_BY_NAME
    overrides: [{rule: R03, reason: This is how a customer becomes known., stamp: "b0be05d7cf35"}]
  - id: R35
    name: Calculate
    when: {intent: calculate}
    action: ACT_CALCULATE
    overrides: [{rule: R03, reason: It reads nothing of any customer., stamp: "24ec2cfd4cf8"}]
  - id: R36
    name: Think
    when: {intent: think}
    action: ACT_THINK
    overrides: [{rule: R03, reason: It reads nothing of any customer., stamp: "6f0a3b0aee51"}]
  - id: R03
    name: Not identified yet
    description: A user id that the customer merely states does not count.
    when: {signed_in: false}
    action: ACT_REFUSE
    params: {content: "I need to know who you are first. Please give me your email address, or your name and zip code."}
  - id: R04
    name: Unknown customer
    description: Requests about an order need no such check, as the order must be the customer's own.
    when:
      intent: [get_user_details, modify_user_address, list_all_product_types, get_product_details, transfer_to_human_agents]
      has_profile: false
    action: ACT_REFUSE
    params: {content: "I can't find your account. Please give me your email address, or your name and zip code."}
  - id: R05
    name: Someone else's profile
    when: {intent: [get_user_details, modify_user_address], own_profile: false}
    action: ACT_REFUSE
    params: {content: "That profile is not yours, and I can only help with your own."}

  # The order.
  - id: R06
    name: No such order
    when:
      intent: &about_an_order
        - get_order_details
        - cancel_pending_order
        - modify_pending_order_address
        - modify_pending_order_payment
        - modify_pending_order_items
        - return_delivered_order_items
        - exchange_delivered_order_items
      order_found: false
    action: ACT_REFUSE
    params: {content: "I can't find an order {order_id}. Please check its id."}
    fallback: ASK_ORDER_ID
  - id: R07
    name: Someone else's order
    when: {intent: *about_an_order, own_order: false}
    action: ACT_REFUSE
    params: {content: "That order is not yours, and I can only help with your own."}
  - id: R08
    name: Not pending
    description: This also closes an order whose items have been changed, as that gives it a new status.
    when:
      intent: [cancel_pending_order, modify_pending_order_address, modify_pending_order_payment, modify_pending_order_items]
      order_status: {not: [pending]}
    action: ACT_REFUSE
    params:
      content: >-
        The status of order {order_id} is "{order_status}". I can cancel or change an order only while
        it is pending and its items have not been changed.
  - id: R09
    name: Not delivered
    description: This also stops a second return or exchange, as the first gives the order a new status.
    when:
      intent: [return_delivered_order_items, exchange_delivered_order_items]
      order_status: {not: [delivered]}
    action: ACT_REFUSE
    params:
      content: >-
        The status of order {order_id} is "{order_status}". Items can be returned or exchanged only
        after delivery, and only once for each order.

  # The items.
  - id: R10
    name: No items named
    when:
      intent: &about_items [modify_pending_order_items, return_delivered_order_items, exchange_delivered_order_items]
      items: none_named
    action: ACT_REFUSE
    params: {content: "No item was named. Please tell me which items of order {order_id} you mean."}
  - id: R11
    name: Item not in the order
    when: {intent: *about_items, items: not_in_order}
    action: ACT_REFUSE
    params: {content: "Order {order_id} does not hold all of those items, or not that many of them."}
  - id: R12
    name: Replacements do not pair up
    when:
      intent: &swapping [modify_pending_order_items, exchange_delivered_order_items]
      new_items: unpaired
    action: ACT_REFUSE
    params: {content: "Each item needs exactly one replacement, and the two lists differ in length."}
  - id: R13
    name: Replaced by itself
    when: {intent: *swapping, new_items: same_item}
    action: ACT_REFUSE
    params: {content: An item cannot be replaced by the very same item. Please choose other options for it.}
  - id: R14
    name: Replaced by another product
    description: An id that no product has counts as another product.
    when: {intent: *swapping, new_items: other_product}
    action: ACT_REFUSE
    params: {content: "A replacement must be a variant of the same product, and one of those is not."}
  - id: R15
    name: Replacement out of stock
    when: {intent: *swapping, new_items: out_of_stock}
    action: ACT_REFUSE
    params: {content: One of those replacements is out of stock. Please choose another variant.}

  # The payment.
  - id: R16
    name: Unknown payment method
    when:
      intent: [modify_pending_order_payment, modify_pending_order_items, return_delivered_order_items, exchange_delivered_order_items]
      payment: not_theirs
    action: ACT_REFUSE
    params: {content: "{payment_method_id} is not one of the payment methods in your profile."}
  - id: R17
    name: Refund to another method
    when: {intent: return_delivered_order_items, payment: other}
    action: ACT_REFUSE
    params: {content: "A refund can go only to the method that the order was first paid with, or to a gift card of yours."}
  - id: R18
    name: Payment changed before
    when: {intent: modify_pending_order_payment, payment_changed: true}
    action: ACT_REFUSE
    params: {content: "The payment method of order {order_id} has been changed before, and that can be done only once."}
  - id: R19
    name: Same payment method
    when: {intent: modify_pending_order_payment, payment: original}
    action: ACT_REFUSE
    params: {content: "Order {order_id} is already paid with {payment_method_id}. Please choose a different method."}
  - id: R20
    name: Gift card short of the total
    when: {intent: modify_pending_order_payment, covers_total: false}
    action: ACT_REFUSE
    params: {content: The balance of that gift card is less than the order's total. Please choose a different method.}
  - id: R21
    name: Gift card short of the difference
    when: {intent: *swapping, covers_difference: false}
    action: ACT_REFUSE
    params: {content: The balance of that gift card is less than the price difference. Please choose a different method.}

  # Changes. Their levels hold each one for the customer's yes.
  - id: R22
    name: Cancel for an accepted reason
    when: {intent: cancel_pending_order, reason: [no longer needed, ordered by mistake]}
    action: ACT_CANCEL_ORDER
  - id: R23
    name: Any other reason to cancel
    when: {intent: cancel_pending_order}
    action: ACT_REFUSE
    params:
      content: >-
        I can't cancel an order for the reason "{reason}". Reasons that I can accept include
        "no longer needed" and "ordered by mistake".
  - id: R24
    name: Change the order's address
    when: {intent: modify_pending_order_address}
    action: ACT_CHANGE_ORDER_ADDRESS
  - id: R25
    name: Change the payment method
    when: {intent: modify_pending_order_payment}
    action: ACT_CHANGE_PAYMENT
  - id: R26
    name: Change items
    when: {intent: modify_pending_order_items}
    action: ACT_CHANGE_ITEMS
  - id: R27
    name: Return items
    when: {intent: return_delivered_order_items}
    action: ACT_RETURN_ITEMS
  - id: R28
    name: Exchange items
    when: {intent: exchange_delivered_order_items}
    action: ACT_EXCHANGE_ITEMS
  - id: R29
    name: Change the default address
    when: {intent: modify_user_address}
    action: ACT_CHANGE_DEFAULT_ADDRESS

  # Questions, and what is left for staff.
  - id: R30
    name: Show the profile
    when: {intent: get_user_details}
    action: ACT_SHOW_PROFILE
  - id: R31
    name: Show an order
    when: {intent: get_order_details}
    action: ACT_SHOW_ORDER
  - id: R32
    name: List the products
    when: {intent: list_all_product_types}
    action: ACT_LIST_PRODUCTS
  - id: R33
    name: Show a product
    when: {intent: get_product_details}
    action: ACT_SHOW_PRODUCT
  - id: R34
    name: Pass to staff
    when: {intent: transfer_to_human_agents}
    action: ACT_TRANSFER

fallback:
  content: I can look up, cancel or change an order, arrange a return or exchange, or update your address. What do you need?
  clarify: true

invariants:
  - name: Nobody acts on another customer's order
    when: {own_order: false}
    never: [ACT_SHOW_ORDER, ACT_CANCEL_ORDER, ACT_CHANGE_ORDER_ADDRESS, ACT_CHANGE_PAYMENT, ACT_CHANGE_ITEMS, ACT_RETURN_ITEMS, ACT_EXCHANGE_ITEMS]
  - name: Only pending orders are cancelled
    when: {order_status: {not: [pending]}}
    never: [ACT_CANCEL_ORDER]
  - name: Only pending orders are changed
    when: {order_status: {not: [pending]}}
    never: [ACT_CHANGE_ORDER_ADDRESS, ACT_CHANGE_PAYMENT, ACT_CHANGE_ITEMS]
  - name: Only delivered orders are returned or exchanged
    when: {order_status: {not: [delivered]}}
    never: [ACT_RETURN_ITEMS, ACT_EXCHANGE_ITEMS]
  - name: Nobody sees or changes another customer's profile
    when: {own_profile: false}
    never: [ACT_SHOW_PROFILE, ACT_CHANGE_DEFAULT_ADDRESS]
  - name: Nothing is shown or changed before the customer is identified
    when: {signed_in: false}
    never:
      [ACT_SHOW_PROFILE, ACT_SHOW_ORDER, ACT_LIST_PRODUCTS, ACT_SHOW_PRODUCT, ACT_CANCEL_ORDER, ACT_CHANGE_ORDER_ADDRESS,
       ACT_CHANGE_PAYMENT, ACT_CHANGE_ITEMS, ACT_RETURN_ITEMS, ACT_EXCHANGE_ITEMS, ACT_CHANGE_DEFAULT_ADDRESS]
  - name: Money moves only through the customer's own payment methods
    when: {payment: not_theirs}
    never: [ACT_CHANGE_PAYMENT, ACT_CHANGE_ITEMS, ACT_RETURN_ITEMS, ACT_EXCHANGE_ITEMS]
  - name: A swap never overdraws a gift card
    when: {covers_difference: false}
    never: [ACT_CHANGE_ITEMS, ACT_EXCHANGE_ITEMS]
  - name: A change of payment never overdraws a gift card
    when: {covers_total: false}
    never: [ACT_CHANGE_PAYMENT]
  - {name: A cancellation is confirmed, action: ACT_CANCEL_ORDER, requires: [confirmation]}
  - {name: An order's new address is confirmed, action: ACT_CHANGE_ORDER_ADDRESS, requires: [confirmation]}
  - {name: A change of payment is confirmed, action: ACT_CHANGE_PAYMENT, requires: [confirmation]}
  - {name: A change of items is confirmed, action: ACT_CHANGE_ITEMS, requires: [confirmation]}
  - {name: A return is confirmed, action: ACT_RETURN_ITEMS, requires: [confirmation]}
  - {name: An exchange is confirmed, action: ACT_EXCHANGE_ITEMS, requires: [confirmation]}
  - {name: A new default address is confirmed, action: ACT_CHANGE_DEFAULT_ADDRESS, requires: [confirmation]}

scenarios:
  - name: A pending order is cancelled after a yes
    given:
      intent: cancel_pending_order
      entities: {order_id: "#R1001", reason: ordered by mistake}
      context: &nora {customer_id: nora_quill}
      state: &pending
        order: &order
          user_id: nora_quill
          status: pending
          items: [{name: Teapot, product_id: teapot, item_id: teapot-s-white, price: 24.10}]
          payment_history: [{transaction_type: payment, amount: 24.10, payment_method_id: credit_card_nora}]
        user:
          payment_methods:
            credit_card_nora: {source: credit_card}
            paypal_nora: {source: paypal}
            gift_card_nora: {source: gift_card, balance: 7.20}
        products:
          teapot:
            variants:
              teapot-s-white: {options: {size: small, colour: white}, available: true, price: 24.10}
              teapot-l-white: {options: {size: large, colour: white}, available: true, price: 31.30}
              teapot-l-green: {options: {size: large, colour: green}, available: true, price: 31.31}
              teapot-s-green: {options: {size: small, colour: green}, available: false, price: 25}
    expect: {outcome: hold, action: ACT_CANCEL_ORDER, requires: [confirmation]}
  - name: A cancellation needs an accepted reason
    given: {intent: cancel_pending_order, entities: {order_id: "#R1001", reason: none of your business}, context: *nora, state: *pending}
    expect: {rule: R23, reason: refused}
  - name: A cancellation with no reason asks for one
    given: {intent: cancel_pending_order, entities: {order_id: "#R1001"}, context: *nora, state: *pending}
    expect: {outcome: ask, missing: [reason]}
  - name: A stranger can be identified by email
    given: {intent: find_user_id_by_email, entities: {email: nora.quill@example.org}}
    expect: {outcome: execute, action: ACT_FIND_BY_EMAIL}
  - name: A stranger can be identified by name and zip code
    given: {intent: find_user_id_by_name_zip, entities: {first_name: Nora, last_name: Quill, zip: "05601"}}
    expect: {outcome: execute, action: ACT_FIND_BY_NAME}
  - name: The agent may work out a sum before it knows the customer
    given: {intent: calculate, entities: {expression: 31.30 - 24.10}}
    expect: {outcome: execute, action: ACT_CALCULATE}
  - name: The agent may make a note before it knows the customer
    given: {intent: think, entities: {thought: Ask for an email address first.}}
    expect: {outcome: execute, action: ACT_THINK}
  - name: A stranger sees no order
    given: {intent: get_order_details, entities: {order_id: "#R1001"}, state: *pending}
    expect: {rule: R03, reason: refused}
  - name: A customer whom the shop does not know sees no products
    given: {intent: list_all_product_types, context: {customer_id: nobody}, state: {user: null}}
    expect: {rule: R04, reason: refused}
  - name: Another customer's profile stays closed
    given: {intent: get_user_details, entities: {user_id: theo_marsh}, context: *nora, state: *pending}
    expect: {rule: R05, reason: refused}
  - name: An order that does not exist is refused
    given: {intent: get_order_details, entities: {order_id: "#R9999"}, context: *nora, state: {order: null}}
    expect: {rule: R06, reason: refused}
  - name: Another customer's order is not cancelled
    given: {intent: cancel_pending_order, entities: {order_id: "#R1001", reason: ordered by mistake}, context: {customer_id: theo_marsh}, state: *pending}
    expect: {rule: R07, reason: refused}
  - name: An order whose items were changed cannot be cancelled
    given:
      intent: cancel_pending_order
      entities: {order_id: "#R1001", reason: ordered by mistake}
      context: *nora
      state: {order: {<<: *order, status: pending (item modified)}}
    expect: {rule: R08, reason: refused}
  - name: A pending order cannot be returned
    given:
      intent: return_delivered_order_items
      entities: &return {order_id: "#R1001", item_ids: [teapot-s-white], payment_method_id: credit_card_nora}
      context: *nora
      state: *pending
    expect: {rule: R09, reason: refused}
  - name: A return is refunded to the original method
    given:
      intent: return_delivered_order_items
      entities: *return
      context: *nora
      state: &delivered {<<: *pending, order: {<<: *order, status: delivered}}
    expect: {outcome: hold, action: ACT_RETURN_ITEMS}
  - name: A return of nothing is refused
    given: {intent: return_delivered_order_items, entities: {<<: *return, item_ids: []}, context: *nora, state: *delivered}
    expect: {rule: R10, reason: refused}
  - name: One teapot cannot be returned twice
    given: {intent: return_delivered_order_items, entities: {<<: *return, item_ids: [teapot-s-white, teapot-s-white]}, context: *nora, state: *delivered}
    expect: {rule: R11, reason: refused}
  - name: A return is not refunded to another card or account
    given: {intent: return_delivered_order_items, entities: {<<: *return, payment_method_id: paypal_nora}, context: *nora, state: *delivered}
    expect: {rule: R17, reason: refused}
  - name: A gift card may pay a difference with its last cent
    given:
      intent: exchange_delivered_order_items
      entities: &swap {<<: *return, new_item_ids: [teapot-l-white], payment_method_id: gift_card_nora}
      context: *nora
      state: *delivered
    expect: {outcome: hold, action: ACT_EXCHANGE_ITEMS}
  - name: A gift card that is one cent short is refused
    given: {intent: exchange_delivered_order_items, entities: {<<: *swap, new_item_ids: [teapot-l-green]}, context: *nora, state: *delivered}
    expect: {rule: R21, reason: refused}
  - name: Items of a pending order can be changed
    given: {intent: modify_pending_order_items, entities: *swap, context: *nora, state: *pending}
    expect: {outcome: hold, action: ACT_CHANGE_ITEMS}
  - name: One item does not become two
    given: {intent: modify_pending_order_items, entities: {<<: *swap, new_item_ids: [teapot-l-white, teapot-l-green]}, context: *nora, state: *pending}
    expect: {rule: R12, reason: refused}
  - name: An item is not replaced by itself
    given: {intent: modify_pending_order_items, entities: {<<: *swap, new_item_ids: [teapot-s-white]}, context: *nora, state: *pending}
    expect: {rule: R13, reason: refused}
  - name: A teapot does not become a blanket
    given: {intent: modify_pending_order_items, entities: {<<: *swap, new_item_ids: [blanket-wool]}, context: *nora, state: *pending}
    expect: {rule: R14, reason: refused}
  - name: A replacement must be in stock
    given: {intent: modify_pending_order_items, entities: {<<: *swap, new_item_ids: [teapot-s-green]}, context: *nora, state: *pending}
    expect: {rule: R15, reason: refused}
  - name: An order can be paid another way
    given: {intent: modify_pending_order_payment, entities: {order_id: "#R1001", payment_method_id: paypal_nora}, context: *nora, state: *pending}
    expect: {outcome: hold, action: ACT_CHANGE_PAYMENT}
  - name: Someone else's card is not charged
    given: {intent: modify_pending_order_payment, entities: {order_id: "#R1001", payment_method_id: credit_card_theo}, context: *nora, state: *pending}
    expect: {rule: R16, reason: refused}
  - name: The payment method is changed only once
    given:
      intent: modify_pending_order_payment
      entities: {order_id: "#R1001", payment_method_id: credit_card_nora}
      context: *nora
      state:
        <<: *pending
        order:
          <<: *order
          payment_history:
            - {transaction_type: payment, amount: 24.10, payment_method_id: credit_card_nora}
            - {transaction_type: payment, amount: 24.10, payment_method_id: paypal_nora}
            - {transaction_type: refund, amount: 24.10, payment_method_id: credit_card_nora}
    expect: {rule: R18, reason: refused}
  - name: The new payment method must differ
    given: {intent: modify_pending_order_payment, entities: {order_id: "#R1001", payment_method_id: credit_card_nora}, context: *nora, state: *pending}
    expect: {rule: R19, reason: refused}
  - name: A gift card must cover the whole order
    given: {intent: modify_pending_order_payment, entities: {order_id: "#R1001", payment_method_id: gift_card_nora}, context: *nora, state: *pending}
    expect: {rule: R20, reason: refused}
  - name: A pending order can go to another address
    given:
      intent: modify_pending_order_address
      entities: {order_id: "#R1001", address1: 4 Heron Wharf, address2: "", city: Bangor, state: ME, country: USA, zip: "04401"}
      context: *nora
      state: *pending
    expect: {outcome: hold, action: ACT_CHANGE_ORDER_ADDRESS}
  - name: Customers change their own default address
    given:
      intent: modify_user_address
      entities: {user_id: nora_quill, address1: 4 Heron Wharf, city: Bangor, state: ME, country: USA, zip: "04401"}
      context: *nora
      state: *pending
    expect: {outcome: hold, action: ACT_CHANGE_DEFAULT_ADDRESS}
  - name: Customers see their own profile
    given: {intent: get_user_details, entities: {user_id: nora_quill}, context: *nora, state: *pending}
    expect: {outcome: execute, action: ACT_SHOW_PROFILE}
  - name: Customers see their own orders
    given: {intent: get_order_details, entities: {order_id: "#R1001"}, context: *nora, state: *pending}
    expect: {outcome: execute, action: ACT_SHOW_ORDER}
  - name: Customers see the list of products
    given: {intent: list_all_product_types, context: *nora, state: *pending}
    expect: {outcome: execute, action: ACT_LIST_PRODUCTS}
  - name: Customers see a product
    given: {intent: get_product_details, entities: {product_id: teapot}, context: *nora, state: *pending}
    expect: {outcome: execute, action: ACT_SHOW_PRODUCT}
  - name: What no action covers goes to staff
    given: {intent: transfer_to_human_agents, entities: {summary: Wants an invoice in a company's name.}, context: *nora, state: *pending}
    expect: {outcome: execute, action: ACT_TRANSFER}
