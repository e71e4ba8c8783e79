"""The published schema, made strict: a field that it does not describe is a fault here."""

import json
from pathlib import Path

import jsonschema

SCHEMA = Path(__file__).resolve().parents[2] / "docs" / "report.schema.json"


def closed(schema):
    return schema | {"additionalProperties": False} if "required" in schema else schema


VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text(), object_hook=closed))


def validated(text):
    report = json.loads(text)
    VALIDATOR.validate(report)
    return report
