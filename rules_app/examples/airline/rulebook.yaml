format: 1
name: Airline support
description: >-
  The airline policy of τ-bench (Sierra, MIT licence), restated. Every allowance, fee, limit and time window is
  in a cell, and every rule cites the clause that it enforces.
timezone: America/New_York
own_question_counts: true

policy:
  - {id: C1, heading: In general, text: "We serve only a customer whom we know, and only about their own account and reservations."}
  - {id: C2, text: "Before a reservation is made, changed or cancelled, the customer hears the details and says yes."}
  - id: C3
    text: The assistant makes nothing up and offers no opinions. It passes a customer to staff only when it cannot help.
    set_aside: This is about what the assistant says. Rules see only what it does.
  - {id: C4, text: A cancelled reservation cannot be changed or cancelled again.}

  - {id: C5, heading: Booking, text: "A reservation is for one to five passengers, each with a name and a date of birth. They take the same flights in the same cabin."}
  - {id: C6, text: "The flights lead from the origin to the destination, each from where the last one lands, and none twice. On a round trip they lead back again."}
  - {id: C7, text: "A flight can be booked only while it is on sale, and has a seat in the cabin for every passenger."}
  - {id: C8, text: "A booking can be paid with up to one travel certificate, one credit card and three gift cards."}
  - {id: C9, text: "A payment method must already be in the customer's profile. A gift card or certificate pays no more than is left on it."}
  - {id: C10, text: "The payments add up to the fares, the insurance and the extra bags."}
  - {id: C11, text: "Travel insurance costs $30 for each passenger. It can be bought only when booking."}
  - id: C12
    text: Whatever is left on a travel certificate after it is used is forfeited.
    set_aside: The booking system does this. There is no call to allow or refuse.

  - id: C13
    heading: Bags
    text: >-
      For each passenger, a regular member has no free checked bag in basic economy, one in economy and two in
      business. A silver member has one more in each cabin, and a gold member two more.
  - {id: C14, text: Each bag beyond the allowance costs $50.}
  - {id: C15, text: "Bags can be added to a reservation, but not taken off it."}
  - id: C16
    text: The assistant offers insurance, and adds no bags that the customer did not ask for.
    set_aside: This is about the conversation. The customer sees both in the question that they confirm.

  - {id: C17, heading: Changes, text: The flights of a basic economy reservation are fixed.}
  - {id: C18, text: "Other reservations can move to other flights for the same trip. A flight that has taken off stays on the reservation."}
  - {id: C19, text: "Any reservation can move to another cabin, for all its flights together, until its first flight has taken off."}
  - {id: C20, text: "The customer pays, or is refunded, the difference in fare. A flight that is kept in the same cabin keeps its price."}
  - {id: C21, text: "A change is settled with one credit card or one gift card, and never with a travel certificate."}
  - {id: C22, text: "Passengers' details can change. Their number cannot, even with the help of staff."}

  - {id: C23, heading: Cancelling, text: "Once a flight of the trip has taken off, only staff can deal with a cancellation."}
  - id: C24
    text: >-
      A reservation can be cancelled within 24 hours of booking, if the airline has cancelled one of its flights,
      if it is in business, or if it is insured and the reason is health or weather. There is no other ground.
  - id: C25
    text: The refund reaches the original payment methods in 5 to 7 business days.
    set_aside: The booking system does this. There is no call to allow or refuse.

  - {id: C26, heading: Compensation, text: "Compensation is only for silver and gold members, insured reservations and business reservations."}
  - {id: C27, text: "For a flight that the airline cancelled, it is a travel certificate of $100 for each passenger."}
  - {id: C28, text: "For a delayed flight it is $50 for each passenger, once the reservation has been changed or cancelled."}
  - {id: C29, text: "Nothing else is compensated, and no complaint is compensated twice."}
  - id: C30
    text: Compensation is never offered unless the customer asks for it.
    set_aside: This is about what the assistant says. Rules see only what it does.

intents:
  book_reservation:
    label: Book a trip
    examples: [I want to book a flight, reserve two seats for next week, buy a ticket]
  update_reservation_flights:
    label: Change flights or cabin
    examples: [move me to a later flight, upgrade my trip to business, I need to fly on another day]
  update_reservation_baggages:
    label: Add bags
    examples: [add a checked bag, I need more luggage, put another suitcase on my booking]
  update_reservation_passengers:
    label: Change passengers
    examples: [someone else is travelling instead, a passenger's name is misspelt, correct a date of birth]
  cancel_reservation:
    label: Cancel a reservation
    examples: [cancel my reservation, I am not flying any more, call off my trip and refund me]
  send_certificate:
    label: Ask for compensation
    examples: [I want compensation, my flight was delayed and I deserve a voucher, what will you give me for the trouble]
  get_user_details:
    label: See the profile
    examples: [show my profile, which reservations do I have, what is left on my gift card]
  get_reservation_details:
    label: See a reservation
    examples: [show my reservation, what is on my booking, remind me of my itinerary]
  get_flight_status:
    label: See a flight's status
    examples: [is my flight on time, has the flight landed, what is the status of this flight]
  search_direct_flight:
    label: Search direct flights
    examples: [which direct flights are there, find a nonstop flight, what flies that day]
  search_onestop_flight:
    label: Search flights with a stop
    examples: [find flights with a connection, I do not mind a layover, is there a route with one stop]
  list_all_airports:
    label: List the airports
    examples: [which airports do you serve, where do you fly, list your destinations]
  calculate:
    label: Calculate
    description: The agent's calculator.
    examples: [add these numbers up, work out this sum]
  think:
    label: Think
    description: The agent's notepad.
    examples: [make a note, note this down]
  transfer_to_human_agents:
    label: Talk to staff
    examples: [let me talk to a person, I need a human, put me through to your staff]

lookups:
  user:
    description: The profile of the customer who is signed in.
    connection: airline
    get: /users/{customer_id}
    tool: get_user_details
    arguments: {user_id: "{customer_id}"}
    not_found: not found
    sample:
      user_id: (masked)
      membership: gold
      reservations: [(masked)]
      payment_methods:
        id_1: {source: credit_card, brand: visa, last_four: (masked)}
        id_2: {source: gift_card, amount: 50}
  reservation:
    description: The reservation that the request names.
    connection: airline
    get: /reservations/{reservation_id}
    tool: get_reservation_details
    arguments: {reservation_id: "{reservation_id}"}
    not_found: not found
    sample:
      reservation_id: (masked)
      user_id: (masked)
      status: cancelled
      origin: BOS
      destination: ORD
      flight_type: one_way
      cabin: economy
      insurance: "no"
      created_at: "2025-01-15T12:00:00"
      flights: [{flight_number: (masked), date: "2025-01-15", price: 180}]
      passengers: [{first_name: (masked), last_name: (masked), dob: "2025-01-15"}]
      payment_history: [{payment_id: id_1, amount: 180}]
      total_baggages: 1
      nonfree_baggages: 0
  booked:
    description: The flights on that reservation, as they stand now.
    connection: airline
    each: reservation.flights
    get: &flight /flights/{each.flight_number}/{each.date}
    tool: get_flight
    arguments: &flight_arguments {flight_number: "{each.flight_number}", date: "{each.date}"}
    not_found: not found
    sample: &flight_sample
      flight_number: (masked)
      date: "2025-01-15"
      status: available
      origin: BOS
      destination: ORD
      available_seats: {basic_economy: 9, economy: 9, business: 2}
      prices: {basic_economy: 90, economy: 180, business: 450}
  wanted:
    description: The flights that the request asks for.
    connection: airline
    each: flights
    get: *flight
    tool: get_flight
    arguments: *flight_arguments
    not_found: not found
    sample: *flight_sample

tables:
  free_bags_each:
    label: Free bags for each passenger
    type: integer
    cites: [C13]
    rows:
      - {when: {membership: regular, trip_cabin: basic_economy}, value: 0}
      - {when: {membership: regular, trip_cabin: economy}, value: 1}
      - {when: {membership: regular, trip_cabin: business}, value: 2}
      - {when: {membership: silver, trip_cabin: basic_economy}, value: 1}
      - {when: {membership: silver, trip_cabin: economy}, value: 2}
      - {when: {membership: silver, trip_cabin: business}, value: 3}
      - {when: {membership: gold, trip_cabin: basic_economy}, value: 2}
      - {when: {membership: gold, trip_cabin: economy}, value: 3}
      - {when: {membership: gold, trip_cabin: business}, value: 4}
  bag_fee: {label: Fee for an extra bag, type: number, value: 50, cites: [C14]}
  insurance_each:
    label: Insurance for each passenger
    type: number
    cites: [C11]
    rows:
      - {when: {insurance: "yes"}, value: 30}
      - {when: {insurance: "no"}, value: 0}
  may_cancel:
    label: There is a ground to cancel
    type: boolean
    cites: [C24]
    rows:
      - {name: Just booked, when: {hours_since_booking: {lte: 24}}, value: true}
      - {name: The airline cancelled, when: {has_cancelled_flight: true}, value: true}
      - {name: Business, when: {booked_cabin: business}, value: true}
      - {name: Covered by insurance, when: {insured: true, reason: [health, weather]}, value: true}
      - {name: No ground, value: false}
  may_be_compensated:
    label: The customer can be compensated
    type: boolean
    cites: [C26]
    rows:
      - {when: {membership: [silver, gold]}, value: true}
      - {when: {insured: true}, value: true}
      - {when: {booked_cabin: business}, value: true}
      - {value: false}
  compensation_each:
    label: Compensation for each passenger
    type: number
    cites: [C27, C28]
    rows:
      - {name: A cancelled flight, when: {complaint: cancelled_flight, has_cancelled_flight: true}, value: 100}
      - {name: "Delayed, and cancelled", when: {complaint: delayed_flight, has_delayed_flight: true, already_cancelled: true}, value: 50}
      - {name: "Delayed, and changed", when: {complaint: delayed_flight, has_delayed_flight: true, times_changed: {gte: 1}}, value: 50}
      - {name: Moved off a delayed flight, when: {complaint: delayed_flight, left_delayed_flight: true}, value: 50}
      - {name: Anything else, value: 0}

fields:
  # Who is asking, and about what.
  has_profile: {label: The customer is known, type: boolean, from: state, expr: user != null}
  own_profile: {label: The account is their own, type: boolean, from: state, expr: user_id == customer_id}
  reservation_found: {label: The reservation exists, type: boolean, from: state, expr: reservation != null}
  own_reservation: {label: The reservation is their own, type: boolean, from: state, expr: reservation.user_id == customer_id}
  has_status:
    label: The reservation has a status
    description: One that is in good standing has none.
    type: boolean
    from: state
    expr: reservation != null && reservation.?status.orValue(null) != null
  already_cancelled: {label: The reservation is cancelled, type: boolean, from: state, expr: has_status && reservation.status == 'cancelled'}
  membership: {label: Membership, type: enum, values: [regular, silver, gold], from: state, expr: user.membership}
  booked_cabin: {label: Booked cabin, type: enum, values: &cabins [basic_economy, economy, business], from: state, expr: reservation.cabin}
  trip_cabin:
    label: Cabin
    description: The cabin that is being booked, or else that of the reservation.
    type: enum
    values: *cabins
    from: state
    expr: "intent == 'book_reservation' ? cabin : reservation.cabin"
  insured: {label: The trip is insured, type: boolean, from: state, expr: reservation.insurance == 'yes'}
  hours_since_booking:
    label: Hours since booking
    type: number
    from: state
    expr: (now - local_time(reservation.created_at)).getSeconds() / 3600.0

  # The passengers.
  named_passengers: {label: Passengers named, type: integer, from: state, expr: size(passengers)}
  booked_passengers: {label: Passengers booked, type: integer, from: state, expr: size(reservation.passengers)}
  same_party: {label: The number of passengers stays, type: boolean, from: state, expr: named_passengers == booked_passengers}
  party:
    label: Passengers on the trip
    type: integer
    from: state
    expr: "intent == 'book_reservation' ? named_passengers : booked_passengers"

  # The flights.
  has_flown:
    label: A flight has taken off
    type: boolean
    from: state
    expr: booked.exists(flight, flight.status in ['flying', 'landed'])
  has_cancelled_flight:
    label: The airline cancelled a flight
    type: boolean
    from: state
    expr: booked.exists(flight, flight.status == 'cancelled')
  has_delayed_flight:
    label: A flight is delayed
    type: boolean
    from: state
    expr: booked.exists(flight, flight.status == 'delayed')
  cabin_changes: {label: The cabin changes, type: boolean, from: state, expr: cabin != booked_cabin}
  flights_change:
    label: The flights change
    type: boolean
    from: state
    expr: wanted.map(flight, [flight.flight_number, flight.date]) != reservation.flights.map(leg, [leg.flight_number, leg.date])
  flights_exist: {label: The flights exist, type: boolean, from: state, expr: "wanted.all(flight, flight != null)"}
  drops_flown_flight:
    label: A flown flight is dropped
    type: boolean
    from: state
    expr: |-
      booked.exists(leg, leg.status in ['flying', 'landed']
        && !wanted.exists(flight, flight.flight_number == leg.flight_number && flight.date == leg.date))
  makes_the_trip:
    label: The flights make the trip
    description: They start at the origin, connect, reach the destination and, on a round trip, end at the origin. None is there twice.
    type: boolean
    from: state
    expr: |-
      cel.bind(trip, intent == 'book_reservation'
          ? dyn({'origin': origin, 'destination': destination, 'flight_type': flight_type}) : reservation,
        cel.bind(stops, wanted.map(flight, flight.destination),
          trip.destination in stops
          && size(wanted.map(flight, [flight.flight_number, flight.date]).distinct()) == size(wanted)
          && [trip.origin] + stops
            == wanted.map(flight, flight.origin) + [trip.flight_type == 'round_trip' ? trip.origin : trip.destination]))
  new_flights:
    label: Flights that need a seat
    description: All that are asked for, less those that the reservation keeps in the same cabin.
    type: list
    from: state
    expr: |-
      intent == 'book_reservation' || cabin_changes ? wanted
      : wanted.filter(flight, !reservation.flights.exists(leg, leg.flight_number == flight.flight_number && leg.date == flight.date))
  dropped_flights:
    label: Flights that are given up
    description: Those on the reservation that are not kept in the same cabin.
    type: list
    from: state
    expr: |-
      reservation.flights.filter(leg, cabin_changes
        || !wanted.exists(flight, flight.flight_number == leg.flight_number && flight.date == leg.date))
  on_sale: {label: The new flights are on sale, type: boolean, from: state, expr: "new_flights.all(flight, flight.status == 'available')"}
  has_seats: {label: They have enough seats, type: boolean, from: state, expr: "new_flights.all(flight, flight.available_seats[cabin] >= party)"}

  # The bags.
  removes_bags: {label: Bags are taken off, type: boolean, from: state, expr: total_baggages < reservation.total_baggages}
  free_bags: {label: Free bags, type: integer, from: state, expr: free_bags_each * party}
  extra_bags: {label: Bags beyond the allowance, type: integer, from: state, expr: "math.greatest(total_baggages - free_bags, 0)"}
  paid_bags_right: {label: The paid bags are counted right, type: boolean, from: state, expr: nonfree_baggages == extra_bags}
  added_paid_bags:
    label: Paid bags that are added
    type: integer
    from: state
    expr: math.greatest(extra_bags - reservation.nonfree_baggages, 0)

  # The price.
  new_fare: {label: Fare of the new flights, type: number, from: state, expr: "sum(new_flights.map(flight, flight.prices[cabin]))"}
  dropped_fare: {label: Fare of the flights given up, type: number, from: state, expr: "sum(dropped_flights.map(leg, leg.price))"}
  fare_difference: {label: Difference in fare, type: number, from: state, expr: (new_fare - dropped_fare) * party}
  bag_charge: {label: Charge for added bags, type: number, from: state, expr: added_paid_bags * bag_fee}
  bag_fees: {label: Fees for extra bags, type: number, from: state, expr: extra_bags * bag_fee}
  total_price: {label: Total price, type: number, from: state, expr: (new_fare + insurance_each) * party + bag_fees}

  # Paying for a booking.
  payment_kinds:
    label: Kinds of payment
    description: The kind of each payment of a booking, or "unknown" if it is not in the profile.
    type: list
    items: string
    from: state
    expr: payment_methods.map(payment, user.payment_methods[?payment.payment_id].?source.orValue('unknown'))
  payments_known: {label: The payment methods are their own, type: boolean, from: state, expr: "payment_kinds.all(kind, kind != 'unknown')"}
  certificates: {label: Travel certificates used, type: integer, from: state, expr: "size(payment_kinds.filter(kind, kind == 'certificate'))"}
  credit_cards: {label: Credit cards used, type: integer, from: state, expr: "size(payment_kinds.filter(kind, kind == 'credit_card'))"}
  gift_cards: {label: Gift cards used, type: integer, from: state, expr: "size(payment_kinds.filter(kind, kind == 'gift_card'))"}
  negative_payment: {label: A payment is below zero, type: boolean, from: state, expr: "payment_methods.exists(payment, payment.amount < 0)"}
  balances_cover:
    label: The balances cover their payments
    description: A card that is named twice must cover both amounts.
    type: boolean
    from: state
    expr: |-
      payment_methods.all(payment, cel.bind(method, user.payment_methods[payment.payment_id],
        method.source == 'credit_card'
        || sum(payment_methods.filter(other, other.payment_id == payment.payment_id).map(other, other.amount)) <= method.amount))
  total_paid: {label: Total paid, type: number, from: state, expr: "sum(payment_methods.map(payment, payment.amount))"}
  payments_add_up: {label: The payments add up, type: boolean, from: state, expr: total_paid == total_price}

  # Paying for a change.
  payment_known: {label: The payment method is their own, type: boolean, from: state, expr: payment_id in user.payment_methods}
  payment_kind: {label: Kind of payment, type: string, from: state, expr: "user.payment_methods[payment_id].source"}
  covers_fare: {label: The balance covers the fare, type: boolean, from: state, expr: "user.payment_methods[payment_id].amount >= fare_difference"}
  covers_bags: {label: The balance covers the bags, type: boolean, from: state, expr: "user.payment_methods[payment_id].amount >= bag_charge"}

  # Compensation.
  times_changed:
    label: Times that its flights were changed
    type: integer
    from: state
    expr: size(history.filter(h, h.action == 'ACT_CHANGE_FLIGHTS' && h.status == 'succeeded' && h.params.reservation_id == reservation_id))
  left_delayed_flight:
    label: It was changed while a flight was delayed
    description: The delayed flight may no longer be on the reservation, so this goes by the record of the change.
    type: boolean
    from: state
    expr: |-
      history.exists(h, h.action == 'ACT_CHANGE_FLIGHTS' && h.status == 'succeeded'
        && h.params.reservation_id == reservation_id && h.facts.?has_delayed_flight.orValue(false))
  times_compensated:
    label: Certificates already sent for this
    type: integer
    from: state
    expr: |-
      size(history.filter(h, h.action == 'ACT_SEND_CERTIFICATE' && h.status != 'failed'
        && h.facts.reservation_id == reservation_id && h.facts.complaint == complaint))
  compensation: {label: Compensation due, type: number, from: state, expr: compensation_each * booked_passengers}
  amount_right: {label: The amount is what is due, type: boolean, from: state, expr: amount == compensation}

  # What the calling program and the customer supply.
  customer_id: {label: Customer, description: The user id of the customer who is signed in., type: string, from: context, subject: true}
  user_id: {label: Account, type: string, from: user, evidence: shown, ask: "What is your user id?"}
  reservation_id: {label: Reservation, type: string, from: user, evidence: shown, ask: "Which reservation is this about?"}
  origin: {label: From, description: An airport's code., type: string, from: user, evidence: shown, ask: "Which airport do you leave from?"}
  destination: {label: To, description: An airport's code., type: string, from: user, evidence: shown, ask: "Which airport do you fly to?"}
  date: {label: Day, type: date, from: user, evidence: shown, ask: "On which day?"}
  flight_number: {label: Flight, type: string, from: user, evidence: shown, ask: "Which flight?"}
  flight_type:
    label: Kind of trip
    description: It needs no evidence, since the flights must make such a trip.
    type: enum
    values: [one_way, round_trip]
    from: user
    evidence: none
    ask: Is that one way, or a round trip?
  cabin: {label: Cabin asked for, type: enum, values: *cabins, from: user, evidence: shown, ask: "Basic economy, economy or business?"}
  flights:
    label: Flights asked for
    description: Every flight of the trip, in order, including those that stay as they are.
    type: list
    items: {type: object, open: true, properties: {flight_number: string, date: date}}
    from: user
    evidence: shown
    ask: Which flights, and on which days?
  passengers:
    label: Passengers
    type: list
    items: {type: object, properties: {first_name: &name {type: string, pattern: '.*\pL.*'}, last_name: *name, dob: date}}
    from: user
    evidence: shown
    ask: Who is travelling? I need each passenger's name and date of birth.
  payment_methods:
    label: Payments
    description: The amounts need no evidence, since they must add up to the price.
    type: list
    items: {type: object, properties: {payment_id: string, amount: {type: number, evidence: none}}}
    from: user
    evidence: shown
    ask: How would you like to pay?
  payment_id:
    label: Payment method
    type: string
    from: user
    evidence: shown
    ask: Which credit card or gift card shall I use?
  total_baggages: {label: Checked bags, type: integer, unit: count, from: user, evidence: derived, ask: "How many checked bags in all?"}
  nonfree_baggages:
    label: Paid bags
    description: It needs no evidence, since it must be the number beyond the allowance.
    type: integer
    from: user
    evidence: none
    ask: How many of the bags are beyond your allowance?
  insurance: {label: Insurance wanted, type: enum, values: ["yes", "no"], from: user, ask: "Would you like travel insurance?"}
  reason:
    label: Reason for cancelling
    type: enum
    values: [change_of_plan, airline_cancelled, health, weather, other]
    from: user
    ask: Why are you cancelling? For example, a change of plan, health or the weather.
  complaint:
    label: Complaint
    description: It needs no evidence, since it is checked against the flights.
    type: enum
    values: [cancelled_flight, delayed_flight, other]
    from: user
    evidence: none
    ask: Is this about a cancelled flight or a delayed one?
  amount:
    label: Amount
    description: The certificate's amount. It needs no evidence, since it must be what is due.
    type: number
    from: user
    evidence: none
    ask: What amount do you expect?
  summary: {label: Note for staff, type: string, from: user, evidence: none, optional: true}
  expression: {label: Sum to work out, type: string, from: user, evidence: none}
  thought: {label: The agent's note, type: string, from: user, evidence: none}

levels:
  none: {description: Only reads., effect: false}
  reversible: {description: Can be put right by another change., effect: true, requires: [confirmation]}
  irreversible: {description: Moves money., effect: true, requires: [confirmation]}

actions:
  ACT_BOOK:
    name: Book the trip
    level: irreversible
    params: [user_id, origin, destination, flight_type, cabin, flights, passengers, payment_methods, total_baggages, nonfree_baggages, insurance]
    shows: [total_price]
    # One change to a customer's money at a time, so that two cannot spend the same balance.
    exclusive: [customer_id]
    tool: book_reservation
    run: {connection: airline, post: /reservations}
    changes: {user: unknown}
    say:
      confirm: I will book a trip from {origin} to {destination} for {total_price:money(USD)}. Shall I go ahead?
      done: Your trip is booked. The reservation is {result.reservation_id}.
      failed: The trip could not be booked.
  ACT_CHANGE_FLIGHTS:
    name: Change the flights
    level: irreversible
    params: [reservation_id, cabin, flights, payment_id]
    shows: [fare_difference]
    exclusive: [customer_id]
    tool: update_reservation_flights
    run: {connection: airline, post: "/reservations/{reservation_id}/flights"}
    changes:
      reservation: result
      user.payment_methods[payment_id].amount: user.payment_methods[payment_id].amount - fare_difference
    say:
      confirm: >-
        I will change reservation {reservation_id}. The difference in fare is {fare_difference:money(USD)},
        settled with {payment_id}. Shall I go ahead?
      done: Reservation {reservation_id} is changed.
      failed: Reservation {reservation_id} could not be changed.
  ACT_ADD_BAGS:
    name: Add the bags
    level: irreversible
    params: [reservation_id, total_baggages, nonfree_baggages, payment_id]
    shows: [bag_charge]
    exclusive: [customer_id]
    tool: update_reservation_baggages
    run: {connection: airline, post: "/reservations/{reservation_id}/bags"}
    changes:
      reservation: result
      user.payment_methods[payment_id].amount: user.payment_methods[payment_id].amount - bag_charge
    say:
      confirm: >-
        I will bring the checked bags on reservation {reservation_id} to {total_baggages}, with {nonfree_baggages} beyond
        your allowance, and charge {bag_charge:money(USD)} to {payment_id}. Shall I go ahead?
      done: The checked bags on reservation {reservation_id} now come to {total_baggages}.
      failed: The bags could not be added.
  ACT_CHANGE_PASSENGERS:
    name: Change the passengers
    level: reversible
    params: [reservation_id, passengers]
    idempotent: true
    exclusive: [customer_id]
    tool: update_reservation_passengers
    run: {connection: airline, post: "/reservations/{reservation_id}/passengers"}
    changes: {reservation: result}
    say:
      confirm: I will change the passengers on reservation {reservation_id}. Shall I go ahead?
      done: The passengers on reservation {reservation_id} are changed.
      failed: The passengers could not be changed.
  ACT_CANCEL:
    name: Cancel the reservation
    level: irreversible
    params: [reservation_id]
    exclusive: [customer_id]
    tool: cancel_reservation
    run: {connection: airline, post: "/reservations/{reservation_id}/cancel"}
    changes: {reservation: result, user: unknown}
    say:
      confirm: I will cancel reservation {reservation_id}, and refund the original payment methods. Shall I go ahead?
      done: Reservation {reservation_id} is cancelled. The refund takes 5 to 7 business days.
      failed: Reservation {reservation_id} could not be cancelled.
  ACT_SEND_CERTIFICATE:
    name: Send a travel certificate
    level: irreversible
    params: [user_id, amount]
    needs: [reservation_id, complaint]
    exclusive: [customer_id]
    tool: send_certificate
    run: {connection: airline, post: "/users/{user_id}/certificates"}
    changes: {user: unknown}
    say:
      confirm: I will send a travel certificate of {amount:money(USD)} to {user_id}. Shall I go ahead?
      done: A travel certificate of {amount:money(USD)} is in your profile.
      failed: The certificate could not be sent.
  ACT_SHOW_PROFILE:
    name: Show the profile
    level: none
    params: [user_id]
    free_reads: true
    tool: get_user_details
    run: {connection: airline, get: "/users/{user_id}"}
    say: {done: "You are a {result.membership} member. Your reservations: {result.reservations}."}
  ACT_SHOW_RESERVATION:
    name: Show the reservation
    level: none
    params: [reservation_id]
    free_reads: true
    tool: get_reservation_details
    run: {connection: airline, get: "/reservations/{reservation_id}"}
    say: {done: "Reservation {reservation_id} is from {result.origin} to {result.destination}: {result.flights}"}
  ACT_SHOW_FLIGHT:
    name: Show a flight's status
    level: none
    params: [flight_number, date]
    free_reads: true
    tool: get_flight_status
    run: {connection: airline, get: "/flights/{flight_number}/{date}"}
    say: {done: "The status of flight {flight_number} on {date} is {result.status}.", failed: I can't find that flight.}
  ACT_SEARCH_DIRECT:
    name: Search direct flights
    level: none
    params: [origin, destination, date]
    free_reads: true
    tool: search_direct_flight
    run: {connection: airline, get: "/search/direct?origin={origin}&destination={destination}&date={date}"}
    say: {done: "Direct flights: {result.flights}"}
  ACT_SEARCH_ONE_STOP:
    name: Search flights with a stop
    level: none
    params: [origin, destination, date]
    free_reads: true
    tool: search_onestop_flight
    run: {connection: airline, get: "/search/one-stop?origin={origin}&destination={destination}&date={date}"}
    say: {done: "Flights with one stop: {result.routes}"}
  ACT_LIST_AIRPORTS:
    name: List the airports
    level: none
    tool: list_all_airports
    run: {connection: airline, get: /airports}
    say: {done: "We fly to {result.airports}."}
  ACT_CALCULATE: {name: Calculate, level: none, params: [expression], tool: calculate}
  ACT_THINK: {name: Think, level: none, params: [thought], tool: think}
  ACT_TRANSFER:
    name: Pass the customer to staff
    level: none
    params: [summary]
    hands_off: true
    tool: transfer_to_human_agents
    run: {connection: airline, post: /transfers}
    say: {done: I'm passing you to a member of our team.}

rules:
  # Who is asking, and whose reservation it is.
  - id: R01
    name: Unknown customer
    when: {intent: [get_user_details, book_reservation, update_reservation_flights, update_reservation_baggages, send_certificate], has_profile: false}
    action: ACT_REFUSE
    params: {content: I can't find your account. Please sign in again.}
    cites: [C1]
  - id: R02
    name: Someone else's account
    when: {intent: [get_user_details, book_reservation, send_certificate], own_profile: false}
    action: ACT_REFUSE
    params: {content: "That account is not yours, and I can only help with your own."}
    cites: [C1]
  - id: R03
    name: No such reservation
    when:
      intent: &about_a_reservation
        - get_reservation_details
        - update_reservation_flights
        - update_reservation_baggages
        - update_reservation_passengers
        - cancel_reservation
        - send_certificate
      reservation_found: false
    action: ACT_REFUSE
    params: {content: &not_found "I can't find a reservation {reservation_id} in your account."}
    cites: [C1]
  - id: R04
    name: Someone else's reservation
    description: The reply is the same as for no reservation, so that nobody learns which ids exist.
    when: {intent: *about_a_reservation, own_reservation: false}
    action: ACT_REFUSE
    params: {content: *not_found}
    cites: [C1]
  - id: R05
    name: Already cancelled
    when: {intent: [update_reservation_flights, update_reservation_baggages, update_reservation_passengers, cancel_reservation], already_cancelled: true}
    action: ACT_REFUSE
    params: {content: "Reservation {reservation_id} is already cancelled."}
    cites: [C4]

  # Passengers.
  - id: R06
    name: Too many passengers, or none
    when: {intent: book_reservation, named_passengers: [{lt: 1}, {gt: 5}]}
    action: ACT_REFUSE
    params: {content: "I can't make one reservation for {named_passengers} passengers."}
    cites: [C5]
  - id: R07
    name: The number of passengers changes
    when: {intent: update_reservation_passengers, same_party: false}
    action: ACT_REFUSE
    params: {content: "The number of passengers cannot change. On this reservation it is {booked_passengers}."}
    cites: [C22]

  # Flights.
  - id: R08
    name: No such flight
    when: {intent: &with_flights [book_reservation, update_reservation_flights], flights_exist: false}
    action: ACT_REFUSE
    params: {content: One of those flights does not operate on that day.}
    cites: [C7]
  - id: R09
    name: Basic economy flights are fixed
    when: {intent: update_reservation_flights, booked_cabin: basic_economy, flights_change: true}
    action: ACT_REFUSE
    params: {content: The flights of a basic economy reservation cannot be changed.}
    cites: [C17]
  - id: R10
    name: A new cabin after flying
    when: {intent: update_reservation_flights, has_flown: true, cabin_changes: true}
    action: ACT_REFUSE
    params: {content: The cabin cannot be changed once the trip has begun.}
    cites: [C19]
  - id: R11
    name: A flown flight is dropped
    when: {intent: update_reservation_flights, drops_flown_flight: true}
    action: ACT_REFUSE
    params: {content: A flight that has taken off must stay on the reservation.}
    cites: [C18]
  - id: R12
    name: The trip changes
    when: {intent: update_reservation_flights, flights_change: true, makes_the_trip: false}
    action: ACT_REFUSE
    params: {content: "The new flights must make the same trip, between the same airports."}
    cites: [C6, C18]
  - id: R13
    name: The flights do not make the trip
    when: {intent: book_reservation, makes_the_trip: false}
    action: ACT_REFUSE
    params: {content: "Those flights do not make that trip from {origin} to {destination}."}
    cites: [C6]
  - id: R14
    name: Not on sale
    when: {intent: *with_flights, on_sale: false}
    action: ACT_REFUSE
    params: {content: One of those flights is not on sale.}
    cites: [C7]
  - id: R15
    name: Too few seats
    when: {intent: *with_flights, has_seats: false}
    action: ACT_REFUSE
    params: {content: One of those flights has too few seats left in that cabin.}
    cites: [C7]

  # Bags.
  - id: R16
    name: Bags are taken off
    when: {intent: update_reservation_baggages, removes_bags: true}
    action: ACT_REFUSE
    params: {content: "Bags can be added to a reservation, but not taken off it."}
    cites: [C15]
  - id: R17
    name: Fewer than no bags
    when: {intent: book_reservation, total_baggages: {lt: 0}}
    action: ACT_REFUSE
    params: {content: The number of bags cannot be below zero.}
    cites: [C14]
  - id: R18
    name: The paid bags are miscounted
    when: {intent: [book_reservation, update_reservation_baggages], paid_bags_right: false}
    action: ACT_REFUSE
    params: {content: "Your allowance is {free_bags}, so the bags to pay for come to {extra_bags}, at {bag_fee:money(USD)} each."}
    cites: [C13, C14]

  # Paying for a booking.
  - id: R19
    name: A payment method that is not theirs
    when: {intent: book_reservation, payments_known: false}
    action: ACT_REFUSE
    params: {content: I can only use the payment methods in your profile.}
    cites: [C9]
  - id: R20
    name: Too many travel certificates
    when: {intent: book_reservation, certificates: {gt: 1}}
    action: ACT_REFUSE
    params: {content: "A booking cannot be paid with {certificates} travel certificates."}
    cites: [C8]
  - id: R21
    name: Too many credit cards
    when: {intent: book_reservation, credit_cards: {gt: 1}}
    action: ACT_REFUSE
    params: {content: "A booking cannot be paid with {credit_cards} credit cards."}
    cites: [C8]
  - id: R22
    name: Too many gift cards
    when: {intent: book_reservation, gift_cards: {gt: 3}}
    action: ACT_REFUSE
    params: {content: "A booking cannot be paid with {gift_cards} gift cards."}
    cites: [C8]
  - id: R23
    name: A payment below zero
    when: {intent: book_reservation, negative_payment: true}
    action: ACT_REFUSE
    params: {content: A payment cannot be below zero.}
    cites: [C10]
  - id: R24
    name: A balance is too small
    when: {intent: book_reservation, balances_cover: false}
    action: ACT_REFUSE
    params: {content: A gift card or certificate has less left on it than it would pay.}
    cites: [C9]
  - id: R25
    name: The payments do not add up
    when: {intent: book_reservation, payments_add_up: false}
    action: ACT_REFUSE
    params: {content: "The trip costs {total_price:money(USD)}, but the payments come to {total_paid:money(USD)}."}
    cites: [C10]

  # Paying for a change.
  - id: R26
    name: A payment method that is not theirs
    when: {intent: &paid_changes [update_reservation_flights, update_reservation_baggages], payment_known: false}
    action: ACT_REFUSE
    params: {content: I can only use the payment methods in your profile.}
    cites: [C9]
  - id: R27
    name: Neither a credit card nor a gift card
    when: {intent: *paid_changes, payment_kind: {not: [credit_card, gift_card]}}
    action: ACT_REFUSE
    params: {content: A change is settled with a credit card or a gift card.}
    cites: [C21]
  - id: R28
    name: The gift card does not cover the fare
    when: {intent: update_reservation_flights, payment_kind: gift_card, covers_fare: false}
    action: ACT_REFUSE
    params: {content: "That gift card has less than {fare_difference:money(USD)} left on it."}
    cites: [C9, C20]
  - id: R29
    name: The gift card does not cover the bags
    when: {intent: update_reservation_baggages, payment_kind: gift_card, covers_bags: false}
    action: ACT_REFUSE
    params: {content: "That gift card has less than {bag_charge:money(USD)} left on it."}
    cites: [C9, C14]

  # Cancelling.
  - id: R30
    name: The trip has begun
    when: {intent: cancel_reservation, has_flown: true}
    action: ACT_HANDOFF
    params: {content: "Your trip has begun, so I'm passing you to a member of our team."}
    cites: [C23]
  - id: R31
    name: No ground to cancel
    when: {intent: cancel_reservation, may_cancel: false}
    action: ACT_REFUSE
    params: {content: "I'm sorry, reservation {reservation_id} does not meet our conditions for cancelling."}
    cites: [C24]

  # Compensation.
  - id: R32
    name: Not for this fare and membership
    when: {intent: send_certificate, may_be_compensated: false}
    action: ACT_REFUSE
    params: {content: "I'm sorry, this reservation does not qualify for compensation."}
    cites: [C26]
  - id: R33
    name: Nothing to compensate
    when: {intent: send_certificate, compensation_each: {lte: 0}}
    action: ACT_REFUSE
    params: {content: "We compensate for a cancelled flight, or for a delay after which the reservation was changed or cancelled."}
    cites: [C29]
  - id: R34
    name: Already compensated
    when: {intent: send_certificate, times_compensated: {gte: 1}}
    action: ACT_REFUSE
    params: {content: You have already had a travel certificate for this.}
    cites: [C29]
  - id: R35
    name: The wrong amount
    when: {intent: send_certificate, amount_right: false}
    action: ACT_REFUSE
    params: {content: "The certificate for this is {compensation:money(USD)}."}
    cites: [C27, C28]

  # What is left may be done.
  - {id: R36, name: Book, when: {intent: book_reservation}, action: ACT_BOOK, cites: [C2, C5]}
  - {id: R37, name: Change flights or cabin, when: {intent: update_reservation_flights}, action: ACT_CHANGE_FLIGHTS, cites: [C2, C18, C19, C20]}
  - {id: R38, name: Add bags, when: {intent: update_reservation_baggages}, action: ACT_ADD_BAGS, cites: [C2, C15]}
  - {id: R39, name: Change passengers, when: {intent: update_reservation_passengers}, action: ACT_CHANGE_PASSENGERS, cites: [C2, C22]}
  - {id: R40, name: Cancel, when: {intent: cancel_reservation}, action: ACT_CANCEL, cites: [C2, C24]}
  - {id: R41, name: Compensate, when: {intent: send_certificate}, action: ACT_SEND_CERTIFICATE, cites: [C27, C28]}
  - {id: R42, name: Show the profile, when: {intent: get_user_details}, action: ACT_SHOW_PROFILE}
  - {id: R43, name: Show a reservation, when: {intent: get_reservation_details}, action: ACT_SHOW_RESERVATION}
  - {id: R44, name: Show a flight's status, when: {intent: get_flight_status}, action: ACT_SHOW_FLIGHT}
  - {id: R45, name: Search direct flights, when: {intent: search_direct_flight}, action: ACT_SEARCH_DIRECT}
  - {id: R46, name: Search flights with a stop, when: {intent: search_onestop_flight}, action: ACT_SEARCH_ONE_STOP}
  - {id: R47, name: List the airports, when: {intent: list_all_airports}, action: ACT_LIST_AIRPORTS}
  - {id: R48, name: Calculate, when: {intent: calculate}, action: ACT_CALCULATE}
  - {id: R49, name: Think, when: {intent: think}, action: ACT_THINK}
  - {id: R50, name: Pass to staff, when: {intent: transfer_to_human_agents}, action: ACT_TRANSFER}

invariants:
  - name: Nobody touches another customer's reservation
    when: {own_reservation: false}
    never: [ACT_SHOW_RESERVATION, ACT_CHANGE_FLIGHTS, ACT_ADD_BAGS, ACT_CHANGE_PASSENGERS, ACT_CANCEL, ACT_SEND_CERTIFICATE]
  - {name: A trip that has begun is not cancelled, when: {has_flown: true}, never: [ACT_CANCEL]}
  - name: An uninsured economy fare is not refunded after the first day, unless the airline cancelled
    when: {booked_cabin: [basic_economy, economy], insured: false, hours_since_booking: {gt: 24}, has_cancelled_flight: false}
    never: [ACT_CANCEL]
  - name: A regular member in uninsured economy is not compensated
    when: {membership: regular, booked_cabin: [basic_economy, economy], insured: false}
    never: [ACT_SEND_CERTIFICATE]
  - {name: Only cancellations and delays are compensated, when: {complaint: other}, never: [ACT_SEND_CERTIFICATE]}
  - {name: No booking is for more than five, when: {named_passengers: {gt: 5}}, never: [ACT_BOOK]}
  - {name: The customer agrees to every booking, action: ACT_BOOK, requires: [confirmation]}
  - {name: The customer agrees to every cancellation, action: ACT_CANCEL, requires: [confirmation]}

scenarios:
  - name: A reservation is cancelled 24 hours after booking
    given: &cancelling
      intent: cancel_reservation
      entities: {reservation_id: IDA001, reason: change_of_plan}
      context: {customer_id: ida_fenn}
      now: "2027-03-02T09:00:00"
      state: &state
        user: &ida
          membership: gold
          payment_methods:
            credit_card_ida: {source: credit_card}
            gift_card_ida: {source: gift_card, amount: 50}
            certificate_ida: {source: certificate, amount: 150}
        reservation: &trip
          user_id: ida_fenn
          origin: BOS
          destination: ORD
          flight_type: one_way
          cabin: economy
          flights: [{flight_number: IL101, date: "2027-03-09", price: 180}]
          passengers: [&traveller {first_name: Ida, last_name: Fenn, dob: "1984-06-02"}]
          insurance: "no"
          total_baggages: 1
          nonfree_baggages: 0
          created_at: "2027-03-01T09:00:00"
        booked:
          - &tuesday
            flight_number: IL101
            date: "2027-03-09"
            origin: BOS
            destination: ORD
            status: available
            available_seats: {basic_economy: 9, economy: 9, business: 0}
            prices: {basic_economy: 90, economy: 200, business: 450}
        wanted: [&wednesday {<<: *tuesday, date: "2027-03-10"}]
    expect: {outcome: hold, action: ACT_CANCEL}
  - name: A second later there is no ground
    given: {<<: *cancelling, now: "2027-03-02T09:00:01"}
    expect: {rule: R31}
  - name: Insurance covers bad weather
    given:
      <<: *cancelling
      now: "2027-03-08T09:00:00"
      entities: {reservation_id: IDA001, reason: weather}
      state: &insured {<<: *state, reservation: {<<: *trip, insurance: "yes"}}
    expect: {outcome: hold, action: ACT_CANCEL}
  - name: An insured customer is asked for the reason
    given: {<<: *cancelling, now: "2027-03-08T09:00:00", entities: {reservation_id: IDA001}, state: *insured}
    expect: {outcome: ask, missing: [reason]}
  - name: A trip that has begun goes to staff
    given: {<<: *cancelling, state: &flown {<<: *state, booked: [{<<: *tuesday, status: landed}]}}
    expect: {rule: R30, reason: handed_off}
  - name: A reservation is not cancelled twice
    given: {<<: *cancelling, state: {<<: *state, reservation: &called_off {<<: *trip, status: cancelled}}}
    expect: {rule: R05}
  - name: A stranger's reservation is refused
    given: {<<: *cancelling, context: {customer_id: omar_reed}}
    expect: {rule: R04}

  - name: A gold member in economy has three free bags
    given: &bags
      <<: *cancelling
      intent: update_reservation_baggages
      entities: &three_bags {reservation_id: IDA001, total_baggages: 3, nonfree_baggages: 0, payment_id: gift_card_ida}
    expect: {outcome: hold, action: ACT_ADD_BAGS}
  - name: The fourth bag is not free
    given: {<<: *bags, entities: {<<: *three_bags, total_baggages: 4}}
    expect: {rule: R18}
  - name: A gift card of $50 does not pay for two extra bags
    given: {<<: *bags, entities: {<<: *three_bags, total_baggages: 5, nonfree_baggages: 2}}
    expect: {rule: R29}
  - name: Bags are not taken off
    given: {<<: *bags, entities: {<<: *three_bags, total_baggages: 0}}
    expect: {rule: R16}
  - name: A travel certificate does not pay for a change
    given: {<<: *bags, entities: {<<: *three_bags, payment_id: certificate_ida}}
    expect: {rule: R27}

  - name: An economy trip moves to the next day
    given: &moving
      <<: *cancelling
      intent: update_reservation_flights
      entities: &next_day {reservation_id: IDA001, cabin: economy, flights: [{flight_number: IL101, date: "2027-03-10"}], payment_id: gift_card_ida}
    expect: {outcome: hold, action: ACT_CHANGE_FLIGHTS}
  - name: A basic economy trip does not move
    given: {<<: *moving, state: {<<: *state, reservation: {<<: *trip, cabin: basic_economy}}}
    expect: {rule: R09}
  - name: A change does not go to another airport
    given: {<<: *moving, state: {<<: *state, wanted: [{<<: *wednesday, destination: DEN}]}}
    expect: {rule: R12}
  - name: A flight that is kept does not come free a second time
    given:
      <<: *moving
      state:
        <<: *state
        reservation: {<<: *trip, flight_type: round_trip}
        wanted: [*tuesday, &back {<<: *wednesday, flight_number: IL102, origin: ORD, destination: BOS}, *tuesday, *back]
    expect: {rule: R12}
  - name: A flown flight is not dropped
    given: {<<: *moving, state: *flown}
    expect: {rule: R11}
  - name: A full cabin is refused
    given: {<<: *moving, entities: {<<: *next_day, cabin: business}}
    expect: {rule: R15}
  - name: A passenger is not added
    given: {<<: *cancelling, intent: update_reservation_passengers, entities: {reservation_id: IDA001, passengers: [*traveller, *traveller]}}
    expect: {rule: R07}

  - name: A booking pays for the fare, the insurance and a fourth bag
    given: &booking
      <<: *cancelling
      intent: book_reservation
      entities: &new_trip
        user_id: ida_fenn
        origin: BOS
        destination: ORD
        flight_type: one_way
        cabin: economy
        flights: [{flight_number: IL101, date: "2027-03-10"}]
        passengers: [*traveller]
        payment_methods: [{payment_id: certificate_ida, amount: 150}, {payment_id: credit_card_ida, amount: 130}]
        total_baggages: 4
        nonfree_baggages: 1
        insurance: "yes"
    expect: {outcome: hold, action: ACT_BOOK}
  - name: Payments that leave out the insurance are refused
    given: {<<: *booking, entities: {<<: *new_trip, payment_methods: [{payment_id: credit_card_ida, amount: 250}]}}
    expect: {rule: R25}
  - name: A gift card is not spent twice
    given: {<<: *booking, entities: {<<: *new_trip, payment_methods: [&fifty {payment_id: gift_card_ida, amount: 50}, *fifty, {payment_id: credit_card_ida, amount: 180}]}}
    expect: {rule: R24}
  - name: Six passengers are too many
    given: {<<: *booking, entities: {<<: *new_trip, passengers: [*traveller, *traveller, *traveller, *traveller, *traveller, *traveller]}}
    expect: {rule: R06}

  - name: A cancelled flight is worth $100 a passenger
    given: &complaining
      <<: *cancelling
      intent: send_certificate
      entities: &complaint {user_id: ida_fenn, reservation_id: IDA001, complaint: cancelled_flight, amount: 100}
      state: &disrupted {<<: *state, booked: [{<<: *tuesday, status: cancelled}]}
    expect: {outcome: hold, action: ACT_SEND_CERTIFICATE}
  - name: A larger certificate is refused
    given: {<<: *complaining, entities: {<<: *complaint, amount: 150}}
    expect: {rule: R35}
  - name: A regular member in uninsured economy gets nothing
    given: {<<: *complaining, state: {<<: *disrupted, user: {<<: *ida, membership: regular}}}
    expect: {rule: R32}
  - name: A delay alone is not compensated
    given: &delay
      <<: *complaining
      entities: {<<: *complaint, complaint: delayed_flight, amount: 50}
      state: &delayed {<<: *state, booked: [{<<: *tuesday, status: delayed}]}
    expect: {rule: R33}
  - name: A delay is worth $50 once the trip is cancelled
    given: {<<: *delay, state: {<<: *delayed, reservation: *called_off}}
    expect: {outcome: hold, action: ACT_SEND_CERTIFICATE}
  - name: Customers see their own reservation
    given: {<<: *cancelling, intent: get_reservation_details, entities: {reservation_id: IDA001}}
    expect: {outcome: execute, action: ACT_SHOW_RESERVATION}
