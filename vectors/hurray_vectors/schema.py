"""The JSON Schema of the manifest and its parts, written to manifest.schema.json."""

from .case import ID_PATTERN, OPERATIONS

_Schema = dict[str, object]


def _object(required: _Schema, optional: _Schema | None = None) -> _Schema:
    return {
        "type": "object",
        "required": list(required),
        "properties": required | (optional or {}),
        "additionalProperties": False,
    }


def _ref(name: str) -> _Schema:
    return {"$ref": f"#/$defs/{name}"}


def _text(pattern: str) -> _Schema:
    return {"type": "string", "pattern": pattern}


def _list(items: _Schema) -> _Schema:
    return {"type": "array", "items": items, "minItems": 1, "uniqueItems": True}


def _when_graded(grade: str, then: _Schema) -> _Schema:
    return {"if": {"properties": {"grade": {"const": grade}}}, "then": then}


_WORDS = {"type": "string", "minLength": 1}
_COUNT = {"type": "integer", "minimum": 0}
_GRADE = {"enum": ["accept", "reject", "either"]}

_INTEGERS = _text("^[-0-9_ ]*$")
_HEX: _Schema = {"hex": _text("^[0-9a-f_ ]*$")}
_FILE: _Schema = {"file": _text(r"^[a-z0-9][-a-z0-9_./]*$")}
_SLICE: _Schema = {"offset": _COUNT, "length": _COUNT}
_FILL: _Schema = {"fill": _COUNT}
_NUMBERS = _object(
    {
        "numbers": _text("^[-+0-9._ aefin]*$"),
        "type": {"enum": ["float16", "bfloat16", "float32", "float64"]},
    },
    {"ulp": _COUNT, "within": _text("^[-+0-9. e]+$")},
)
_PIECE = {"anyOf": [_object(_HEX, _FILL), _object(_FILE, _SLICE | _FILL)]}

_VALUE = {
    "anyOf": [
        _INTEGERS,
        _text("^[A-Za-z(\\[>'][ -~]*$"),
        _object(_HEX),
        _object(_FILE, _SLICE),
        _NUMBERS,
        _object({"recipe": {"type": "array", "items": _PIECE}}, {"split": _COUNT}),
        _object({"cycle": {"anyOf": [_INTEGERS, _object(_HEX), _NUMBERS]}, "count": _COUNT}),
    ]
}

_CASE = _object(
    {
        "id": _text(ID_PATTERN),
        "description": _WORDS,
        "operation": {"enum": list(OPERATIONS)},
        "grade": _GRADE,
        "clauses": _list(_WORDS),
        "input": _ref("values"),
    },
    {
        "grades": _list(_WORDS),
        "features": _list(_WORDS),
        "rulings": _list(_WORDS),
        "expect": _ref("values"),
        "alternatives": _list(_ref("values")),
        "reference": _object(
            {"status": {"enum": ["accept", "reject"]}}, {"expect": _ref("values")}
        ),
        "reference_clause": {"const": "none"},
        "twin": _text(ID_PATTERN),
        "edit": _WORDS,
        "interop_grade": _GRADE,
        "hint": _WORDS,
        "valid_output": {"enum": ["writer", "writer.checks"]},
        "needs_seek": {"const": True},
    },
) | {
    "dependentRequired": {"twin": ["edit"], "edit": ["twin"]},
    "allOf": [
        _when_graded("accept", {"required": ["expect"]}),
        _when_graded("reject", {"required": ["twin"], "properties": {"clauses": {"maxItems": 1}}}),
        _when_graded("either", {"required": ["reference"]}),
    ],
}

SCHEMA: _Schema = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "Hurray conformance vectors",
    "description": "manifest.json, or one of the parts that it lists.",
    "anyOf": [_ref("manifest"), _ref("part")],
    "$defs": {
        "manifest": _object(
            {
                "format": {"const": 1},
                "suite_version": _WORDS,
                "specification": _object({"version": _WORDS, "commit": _text("^[0-9a-f]{40}$")}),
                "parts": _list(_WORDS),
            },
            {"note": _WORDS, "ranges": _WORDS, "regraded": _list(_text(ID_PATTERN))},
        ),
        "part": _object({"cases": {"type": "array", "items": _ref("case")}}),
        "case": _CASE,
        "values": {"type": "object", "additionalProperties": _ref("value")},
        "value": _VALUE,
    },
}
