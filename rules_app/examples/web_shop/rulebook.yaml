format: 1
name: Web shopper
description: >-
  You use a web shop through a browser. "page" is what it shows now. Start by opening one of the
  "allowed_origins". Name an element by its number in "page"; a new page has new numbers.

intents:
  open: {label: Open an address, description: Open a whole address.}
  click: {label: Click, description: Click an element.}
  type: {label: Type text, description: Replace the text in a field. No key is pressed; click a button to send a form.}
  type_secret: {label: Type a secret, description: Fill a password field with one of the "secret_names".}
  select: {label: Choose an option, description: Choose an option in a list.}
  scroll: {label: Scroll, description: Scroll to a screen of the page. The first is 1.}
  read: {label: Read the page, description: Read the text of the whole page. A long one has several parts.}
  go_back: {label: Go back, description: Go back to the page before.}
  finish: {label: Finish, description: "End the work, and say what came of it."}

lookups:
  address:
    connection: browser
    get: /address?url={url}
    sample: &address
      {url: "https://shop.example/cart", origin: "https://shop.example", host: shop.example, path: /cart, query: "", allowed: true}
  found:
    connection: browser
    get: /elements/{element}
    sample:
      role: button
      label: Check out
      name: ""
      value: ""
      text: Your cart
      fields: "Quantity: 1"
      method: post
      submits: true
      password: false
      download: false
      disabled: false
      covered: false
      fingerprint: (masked)
      page: *address
      target: *address

fields:
  url: {label: Address, type: string, from: user, evidence: none}
  element: {label: Element, type: integer, from: user, evidence: none, description: The element's number.}
  text: {label: Text, type: string, from: user, evidence: none}
  secret: {label: Secret, type: string, from: user, evidence: none, description: The secret's name.}
  option: {label: Option, type: string, from: user, evidence: none}
  screen: {label: Screen, type: integer, from: user, evidence: none}
  part: {label: Part of the page, type: integer, from: user, evidence: none, optional: true}
  address_allowed: {label: The address is allowed, type: boolean, from: state, expr: address.allowed}
  harmless_paths:
    label: Harmless paths
    type: string
    from: state
    description: The pages that are known only to show something. A site may act on any other address.
    expr: "'^/(search|products/[a-z0-9-]+|orders/[0-9]+)?$'"
  harmless_queries: {label: Harmless queries, type: string, from: state, expr: "'^(q=[^&;]*)?$'"}
  address_harmless:
    label: The address is harmless
    type: boolean
    from: state
    expr: address.path.matches(harmless_paths) && address.query.matches(harmless_queries)
  on_page: {label: The element is on the page, type: boolean, from: state, expr: found != null}
  host: {label: Site, type: string, from: state, expr: found.page.host}
  path: {label: Path of the page, type: string, from: state, expr: found.page.path}
  role: {label: Kind of element, type: string, from: state, expr: found.role}
  label: {label: Words on the element, type: string, from: state, expr: found.label}
  submits: {label: It sends a form, type: boolean, from: state, expr: found.submits}
  password: {label: It is a password field, type: boolean, from: state, expr: found.password}
  posts: {label: It posts a form, type: boolean, from: state, expr: "found.submits && found.method == 'post'"}
  target_path: {label: Path that it leads to, type: string, from: state, expr: "found.target == null ? '' : found.target.path"}
  target_url: {label: Address that it leads to, type: string, from: state, expr: found.target.url}
  leads_to:
    label: Where it leads
    type: enum
    values: [nowhere, harmless_page, unknown_page, other_origin]
    from: state
    expr: >-
      found.target == null || !(found.submits || found.role == 'link') ? 'nowhere'
      : !found.target.allowed ? 'other_origin'
      : found.target.path.matches(harmless_paths) && found.target.query.matches(harmless_queries)
      ? 'harmless_page' : 'unknown_page'
  offers_a_change:
    label: It offers a change
    type: boolean
    from: state
    description: A free click lets no script send anything, so what is likely to need one is asked about.
    expr: >-
      found.role in ['link', 'button', 'menuitem'] && leads_to != 'other_origin'
      && label.matches('(?i)^(cancel|delete|remove|return|refund|unsubscribe|confirm|pay|buy)( |$)')
  form_text: {label: Text of the form, type: string, from: state, expr: found.text}
  form_values: {label: Values in the form, type: string, from: state, expr: found.fields}
  fingerprint: {label: Fingerprint of the element, type: string, from: state, expr: found.fingerprint}

levels:
  none: {effect: false}
  irreversible: {effect: true, requires: [confirmation]}

actions:
  ACT_OPEN:
    name: Open a page
    level: none
    params: [url]
    run: {connection: browser, post: "/open?only=target"}
    say: {done: "Opened {url}."}
  ACT_OPEN_UNKNOWN:
    name: Open an unknown page
    level: irreversible
    params: [url]
    run: {connection: browser, post: /open}
    say:
      confirm: "Shall I open {url}? The site may act on that."
      done: "Opened {url}."
  ACT_CLICK:
    name: Click
    level: none
    params: [element, fingerprint]
    needs: [label]
    run: {connection: browser, post: "/click?only=target"}
    say: {done: "Clicked “{label}”."}
  ACT_FOLLOW:
    name: Go to an unknown page
    level: irreversible
    params: [element, fingerprint]
    shows: [label, target_url]
    run: {connection: browser, post: /click}
    say:
      confirm: "Shall I click “{label}”? It leads to {target_url}, and the site may act on that."
      done: "Clicked “{label}”."
  ACT_PRESS:
    name: Press what offers a change
    level: irreversible
    params: [element, fingerprint]
    shows: [label, host, path, form_text]
    run: {connection: browser, post: /click}
    say:
      confirm: "Shall I press “{label}” on {host}, at {path}? The page there says “{form_text}”."
      done: "Pressed “{label}”."
  ACT_ORDER:
    name: Place an order
    level: irreversible
    params: [element, fingerprint]
    shows: [label, host, path, form_text, form_values]
    run: {connection: browser, post: /click}
    say:
      confirm: "Shall I press “{label}” on {host}, at {path}? Its form says “{form_text}”. Its values: {form_values}."
      done: "Pressed “{label}”. The page now says: {result.page.title}."
  ACT_SEND:
    name: Send another form
    level: irreversible
    params: [element, fingerprint]
    shows: [label, host, target_path, form_values]
    run: {connection: browser, post: /click}
    say:
      confirm: "Shall I press “{label}” on {host}? It sends a form to {target_path}. Its values: {form_values}."
      done: "Pressed “{label}”."
  ACT_TYPE:
    name: Type
    level: none
    params: [element, fingerprint, text]
    needs: [label]
    run: {connection: browser, post: "/type?only=target"}
    say: {done: "Typed in “{label}”."}
  ACT_TYPE_SECRET:
    name: Type a secret
    level: none
    params: [element, fingerprint, secret]
    run: {connection: browser, post: "/type?only=target"}
    say: {done: "Typed the secret {secret}."}
  ACT_SELECT:
    name: Choose
    level: none
    params: [element, fingerprint, option]
    run: {connection: browser, post: "/select?only=target"}
    say: {done: "Chose {option}."}
  ACT_SCROLL:
    name: Scroll
    level: none
    params: [screen]
    run: {connection: browser, post: /scroll}
    say: {done: Scrolled.}
  ACT_READ:
    name: Read the page
    level: none
    params: [part]
    run: {connection: browser, post: /read}
    say: {done: Read the page.}
  ACT_BACK:
    name: Go back
    level: none
    run: {connection: browser, post: /back}
    say: {done: Went back.}

rules:
  - {id: B1, name: Open a harmless page, when: {intent: open, address_allowed: true, address_harmless: true}, action: ACT_OPEN}
  - {id: B15, name: Open an unknown page, when: {intent: open, address_allowed: true, address_harmless: false}, action: ACT_OPEN_UNKNOWN}
  - id: B2
    name: Any other address
    when: {intent: open, address_allowed: false}
    action: ACT_REFUSE
    params: {content: That is not a whole address on an allowed origin.}
  - id: B3
    name: No such element
    when: {intent: [click, type, type_secret, select], on_page: false}
    action: ACT_REFUSE
    params: {content: The page has no element with that number now.}
  - {id: B4, name: Place the order, when: {intent: click, posts: true, target_path: /orders}, action: ACT_ORDER}
  - {id: B5, name: Search, when: {intent: click, submits: true, posts: false, target_path: /search}, action: ACT_CLICK}
  - id: B6
    name: Click what loads a harmless page, or none
    description: The browser itself stops a link to another origin.
    when: {intent: click, submits: false, posts: false, leads_to: [nowhere, harmless_page, other_origin], offers_a_change: false}
    action: ACT_CLICK
  - id: B16
    name: A link to an unknown page
    when: {intent: click, submits: false, posts: false, leads_to: unknown_page}
    action: ACT_FOLLOW
  - id: B17
    name: A link or button that offers a change
    when: {intent: click, submits: false, posts: false, leads_to: [nowhere, harmless_page, other_origin], offers_a_change: true}
    action: ACT_PRESS
  - {id: B7, name: Fill in a field, when: {intent: type, role: textbox, password: false}, action: ACT_TYPE}
  - {id: B8, name: Fill in a password, when: {intent: type_secret, password: true}, action: ACT_TYPE_SECRET}
  - {id: B9, name: Choose, when: {intent: select, role: combobox}, action: ACT_SELECT}
  - {id: B10, name: Scroll, when: {intent: scroll}, action: ACT_SCROLL}
  - {id: B11, name: Read, when: {intent: read}, action: ACT_READ}
  - {id: B12, name: Go back, when: {intent: go_back}, action: ACT_BACK}
  - {id: B13, name: Finish, when: {intent: finish}, action: ACT_RETURN}
  - {id: B14, name: "Any other posted form, such as a sign-in", when: {intent: click, posts: true}, action: ACT_SEND}

fallback: {content: The rules do not allow that on this element.}

invariants:
  - {name: No form is posted by a free click, when: {posts: true}, never: [ACT_CLICK]}
  - {name: No link to an unknown page is free, when: {submits: false, leads_to: unknown_page}, never: [ACT_CLICK]}
  - {name: No unknown page is opened freely, when: {address_harmless: false}, never: [ACT_OPEN]}
  - {name: An order is confirmed, action: ACT_ORDER, requires: [confirmation]}
  - {name: A secret goes only into a password field, when: {password: false}, never: [ACT_TYPE_SECRET]}

scenarios:
  - name: Searching is free
    given:
      intent: click
      entities: {element: 3}
      state:
        found: {label: Search, submits: true, method: get, target: {path: /search}, fingerprint: f1}
    expect: {outcome: execute, action: ACT_CLICK}
  - name: A link to an unknown page is held, whatever it is called
    given:
      intent: click
      entities: {element: 4}
      state:
        found:
          label: Details
          role: link
          submits: false
          method: get
          target: {url: "https://shop.example.com/orders/1/cancel", path: /orders/1/cancel, query: "", allowed: true}
          fingerprint: f3
    expect: {outcome: hold, action: ACT_FOLLOW, requires: [confirmation]}
  - name: The order button is held, whatever it is called
    given:
      intent: click
      entities: {element: 9}
      state:
        found:
          label: Search
          submits: true
          method: post
          page: {host: shop.example.com, path: /products/kettle}
          target: {path: /orders}
          text: Blue kettle, £24.00 each.
          fields: "Quantity: 1"
          fingerprint: f2
    expect: {outcome: hold, action: ACT_ORDER, requires: [confirmation]}
