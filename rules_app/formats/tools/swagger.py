"""Rewrites a Swagger 2 operation as OpenAPI 3 has it."""

from .schemas import Schemas, member, natural
from .tool import Data

# The keys of a parameter that are not part of its schema, which Swagger 2 writes beside them.
_OWN_KEYS = ("name", "in", "required", "collectionFormat", "allowEmptyValue")


def as_openapi_3(operation: Data, document: Data, schemas: Schemas) -> Data:
    parameters, form, body = [], {}, {}
    for parameter in map(schemas.follow, operation["parameters"]):
        schema = {key: value for key, value in parameter.items() if key not in _OWN_KEYS}
        schema |= {"type": "string"} if schema.get("type") == "file" else {}
        if parameter.get("in") == "body":
            kinds = member(operation, "consumes", list) or member(document, "consumes", list)
            content = {
                str(kind): {"schema": parameter.get("schema")} for kind in kinds or ["application/json"]
            }
            body = {"content": content, "required": parameter.get("required")}
        elif parameter.get("in") == "formData":
            form[str(parameter.get("name"))] = schema | {
                "required": natural(parameter.get("required")) is True
            }
        else:
            parameters.append({"schema": schema} | parameter)
    if form:
        body = {"content": {"application/x-www-form-urlencoded": {"schema": {"properties": form}}}}
    return operation | {"parameters": parameters, "requestBody": body}
