"""The child process that matches regexes and schemas: a line of JSON in, and a finding out."""

import importlib
import json
import re
import sys

from ladder.domain.findings import PASSED, Finding, unless


def main() -> None:
    for line in sys.stdin:
        question = json.loads(line)
        rule, finding = question["rule"], PASSED
        if question["kind"] == "schema":
            schemas = importlib.import_module("ladder.checks.json_schema")
            finding = finding if rule is None else schemas.check(rule, question["answer"])
        elif rule is not None:
            finding = _regex(rule, question["answer"])
        print(json.dumps(finding._asdict()), flush=True)


def _regex(pattern: str, answer: str) -> Finding:
    return unless(re.search(pattern, answer.strip()), f"the answer does not match /{pattern}/")


if __name__ == "__main__":
    main()
