name: Who waits for my reply?
description: >-
  A fixed workflow: who waits for my reply, and what did I promise? Chats are scored in code, the best
  go to the model in one call, and code checks each quote that comes back.

workflow: {threshold: 12, max_items: 50, token_budget: 40000}

scoring:
  - {id: S1, name: Unread messages, when: {unread: {gt: 0}}, points: 10}
  - {id: S2, name: Someone else spoke last, when: {spoke_last: other}, points: 8}
  - {id: S3, name: It closes with a question mark, when: {closing_question: true}, points: 14}
  - {id: S4, name: I wrote “I'll” or “I will”, when: {i_said_i_will: true}, points: 14}
  - {id: S5, name: Active today, when: {days_quiet: 0}, points: 6}
  - {id: S6, name: Muted, when: {muted: true}, points: -30}
  - {id: S7, name: A quiet group, when: {group: true, days_quiet: {gte: 3}}, points: -12}

finding_kinds:
  awaits_reply:
    name: Waits for my reply
    instruction: A question or request that someone put to me, and that I have not answered since.
    written_by: others
  promise:
    name: My promise
    instruction: Something that I said or implied I would do, in any language, and have not done since.
    written_by: me

intents:
  scan: {label: Scan the chats, description: Send the selected chats to the model.}

fields:
  messages:
    label: Last messages
    type: list
    from: context
    description: The chat's last messages, each with author, mine, text and at.
  group: {label: It is a group, type: boolean, from: context, description: More than two people are in the chat.}
  unread: {label: Unread messages, type: integer, from: context, optional: true, description: Unread messages. An export has no count.}
  muted: {label: Muted, type: boolean, from: context, optional: true}
  spoke_last:
    label: Who spoke last
    type: enum
    values: [me, other]
    from: state
    expr: 'messages[size(messages) - 1].mine ? "me" : "other"'
  closing_question:
    label: It ends in a question
    type: boolean
    from: state
    description: The last message ends in a question mark, whatever emoji follow it.
    expr: messages[size(messages) - 1].text.matches(r'[?？؟][^\pL\pN]*$')
  i_said_i_will:
    label: I said that I will
    type: boolean
    from: state
    expr: messages.exists(m, m.mine && m.text.matches(r"(?i)\bI(['’]ll|\s+will)\b"))
  days_quiet:
    label: Days since the last message
    type: integer
    from: state
    optional: true
    description: Calendar days since the last message. 0 is today.
    expr: messages[size(messages) - 1].days_ago

actions:
  ACT_EXTRACT:
    name: Send the selected chats to the model
    level: discloses
    say: {done: The model has read the selected chats.}

levels:
  discloses: {effect: true, description: Text leaves for a model provider.}

rules:
  - {id: R1, name: A scan may use the model, when: {intent: scan}, action: ACT_EXTRACT}

scenarios:
  - name: A scan may use the model
    given: {intent: scan}
    expect: {outcome: execute, action: ACT_EXTRACT}
