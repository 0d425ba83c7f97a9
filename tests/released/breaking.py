"""The changes between two OpenAPI documents that would break a client of the first.

Each operation is flattened into places, such as `response 200 application/json rows [] case`, so that a renamed
component or a reordered union is no change.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

ANY = {"string", "number", "integer", "boolean", "array", "object", "null"}
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")


@dataclass
class Place:
    """`schemas` has the alternatives that may stand there."""

    required: bool = False
    schemas: list = field(default_factory=list)

    @property
    def types(self):
        found = set()
        for schema in self.schemas:
            given = schema.get("type", ANY)
            found |= {given} if isinstance(given, str) else set(given)
        return found | {"integer"} if "number" in found else found

    @property
    def valued(self):
        return [schema for schema in self.schemas if schema.get("type") != "null"]

    @property
    def values(self):
        """None where they aren't listed."""
        lists = [[schema["const"]] if "const" in schema else schema.get("enum") for schema in self.valued]
        return None if None in lists else {value for listed in lists for value in listed}

    def room(self, limit):
        """Larger is looser."""
        sign = 1 if limit in UPPER else -1
        return max((sign * schema[limit] if limit in schema else math.inf for schema in self.valued), default=math.inf)


def breaking_changes(old, new):
    found = []
    for path, operations in old["paths"].items():
        for method, before in operations.items():
            name, after = f"{method.upper()} {path}", new["paths"].get(path, {}).get(method)
            if after is None:
                found.append(f"{name}: removed")
                continue
            changes = [
                *_for_requests(_request(old, before), _request(new, after)),
                *_for_responses(_responses(old, before), _responses(new, after)),
            ]
            if before.get("operationId") != after.get("operationId"):
                changes.append((("operationId",), "renamed"))
            if any(way not in after.get("security", ()) for way in before.get("security", ())):
                changes.append((("security",), "a way to sign in was removed"))
            found += [f"{name}: {' '.join(where)}: {what}" for where, what in changes]
    return found


def _for_requests(old, new):
    """All that was accepted must still be."""
    yield from _removed(old, new)
    for where, after in new.items():
        before = old.get(where)
        if after.required and not (before and before.required) and (len(where) == 1 or where[:-1] in old):
            yield where, "newly required"
        if before is None:
            continue
        if lost := before.types - after.types:
            yield where, f"no longer takes the type {', '.join(sorted(lost))}"
        elif after.values is not None and (before.values is None or before.values - after.values):
            yield where, "takes fewer values"
        yield from ((where, f"a tighter {name}") for name in UPPER + LOWER if after.room(name) < before.room(name))


def _for_responses(old, new):
    """All that was given must still be. A list of values may grow."""
    yield from _removed(old, new)
    for where, before in old.items():
        if (after := new.get(where)) is None:
            continue
        if gained := after.types - before.types:
            yield where, f"may now have the type {', '.join(sorted(gained))}"
        if before.required and not after.required:
            yield where, "may now be missing"


def _removed(old, new):
    return ((where, "removed") for where in old if where not in new and (len(where) == 1 or where[:-1] in new))


def _request(document, operation):
    places = defaultdict(Place)
    for parameter in operation.get("parameters", ()):
        where = (f"{parameter['in']} parameter {parameter['name']}",)
        _flatten(document, parameter["schema"], where, places)
        places[where].required = parameter.get("required", False)
    if body := operation.get("requestBody"):
        places["body",].required = body.get("required", False)
        for media, content in body["content"].items():
            _flatten(document, content["schema"], ("body", media), places)
    return dict(places)


def _responses(document, operation):
    places = defaultdict(Place)
    for status, response in operation["responses"].items():
        where = (f"response {status}",)
        places[where] = Place()
        for name, header in response.get("headers", {}).items():
            _flatten(document, header["schema"], (*where, f"header {name}"), places)
        for media, content in response.get("content", {}).items():
            _flatten(document, content["schema"], (*where, media), places)
    return dict(places)


def _flatten(document, schema, where, places, within=()):
    """`within` has the components that are being followed, since one may hold itself."""
    if reference := schema.get("$ref"):
        target = document["components"]["schemas"][reference.rpartition("/")[2]]
        _flatten(document, {} if reference in within else target, where, places, (*within, reference))
    elif alternatives := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        for alternative in alternatives:
            _flatten(document, alternative, where, places, within)
    else:
        places[where].schemas.append(schema)
        entries = next(iter(schema.get("patternProperties", {}).values()), schema.get("additionalProperties"))
        inner = {"[]": schema.get("items"), "*": entries, **schema.get("properties", {})}
        inner |= {f"[{index}]": one for index, one in enumerate(schema.get("prefixItems", ()))}
        for name, one in inner.items():
            if isinstance(one, dict):
                _flatten(document, one, (*where, name), places, within)
                places[*where, name].required |= name in schema.get("required", ())
