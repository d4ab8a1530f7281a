"""Tool definitions written for the tests."""

from rules_app import engine
from rules_app.formats.tools import merge, read_tools

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
SHOP_API = """
openapi: 3.0.3
servers: [{url: "https://shop.example/v1"}]
paths:
  /orders/{order-id}:
    parameters: [{$ref: "#/components/parameters/Order"}]
    get:
      summary: Read an order
      parameters:
        - {name: "filter[lang]", in: query, schema: {type: string, enum: [en, no]}}
        - {name: X-Trace, in: header, schema: {type: string}}
    delete:
      operationId: cancelOrder
      parameters: [{name: force, in: query, schema: {type: boolean}}]
  /orders/{order-id}/refunds:
    post:
      operationId: refundOrder
      parameters:
        - $ref: "#/components/parameters/Order"
        - {name: notify, in: query, required: true, schema: {type: boolean}}
      requestBody: {$ref: "#/components/requestBodies/Refund"}
components:
  parameters:
    Order: {name: order-id, in: path, required: true, description: Which order, schema: {type: string}}
  requestBodies:
    Refund:
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Money"
              - required: [note]
                properties:
                  id: {type: string, readOnly: true}
                  note: {type: string, nullable: true}
  schemas:
    Money:
      type: object
      required: [amount]
      properties:
        amount: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1.7976931348623157E+308}
"""


def record(optional=(), **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [n for n in properties if n not in optional],
    }


def function(name, /, optional=(), **properties):
    return {"type": "function", "function": {"name": name, "parameters": record(optional, **properties)}}


def read(document):
    return read_tools((document if isinstance(document, str) else engine.dump_json(document)).encode())


def imported(document, base=None, **choices):
    return merge(engine.build(base or {"fields": {}, "rules": []}), read(document).tools, **choices)
