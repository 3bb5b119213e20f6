"""Writes the JSON Schema of job files from the keys that ladder reads. Run by `make docs`."""

import json

from ladder.domain.task import OPTIONS
from ladder.jobs.job_file import JobKeys, StepKeys
from ladder.jobs.starters import SCHEMA

SCALAR = {"type": ["string", "number", "boolean"]}
NUMBERS = {int: "integer", float: "number"}


def one_or_many(rule):
    return {"anyOf": [rule, {"type": "array", "items": rule}]}


def of_task_field(name, option):
    if name in ("schema", "examples"):
        rule = one_or_many({"type": ["string", "object"]})
    elif not option.value:
        rule = {"type": "boolean"}
    elif option.type in NUMBERS:
        rule = {"type": NUMBERS[option.type]}
    else:
        rule = SCALAR if option.type is str and name != "choices" else one_or_many(SCALAR)
    return {"description": option.help, **rule}


def of_model(model):
    found = model.model_json_schema()
    for rule in found["properties"].values():
        rule.pop("title")
        if rule.get("default", "") is None:
            rule |= rule.pop("anyOf")[0]
            del rule["default"]
    return {x: value for x, value in found.items() if x not in ("title", "description")}


def text():
    job, step = of_model(JobKeys), of_model(StepKeys)
    values = one_or_many({"type": [*SCALAR["type"], "null"]})
    negated = {"type": "object", "properties": {"not": values}, "additionalProperties": False}
    step["properties"]["where"]["additionalProperties"] = {"anyOf": [values, negated]}
    step["properties"]["prompt"] = {"description": "What to ask of each row.", "type": "string"}
    step["properties"] |= {x: of_task_field(x, about) for x, about in OPTIONS.items() if x != "key"}
    step["required"].append("prompt")
    job["properties"]["steps"]["items"] = step
    job["properties"]["$schema"] = {"type": "string"}
    job["oneOf"] = [{"required": ["batch"]}, {"required": ["each"]}]
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A ladder job file"}
    return json.dumps(head | job, indent=2) + "\n"


if __name__ == "__main__":
    SCHEMA.write_text(text(), encoding="utf-8")
