"""How often an embedded model's `--edit` replies apply, on the overnight example's five issues."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support.operator import ROOT, Operator


def attempt(ladder, tier, issue):
    limits = ("--tier", tier, "--max-tokens", 200, "--temperature", 0)
    work = ("--repo", ".", "--edit", "calc.py", "--check", issue["check"])
    result = ladder.json("dispatch", issue["prompt"], *work, *limits, code=None)
    (made,) = ladder.json("show", result["id"])["dispatches"][0]["attempts"]
    print(json.dumps([made["failure_class"], made["text"]]), file=sys.stderr)
    return made


def main(tier):
    from huggingface_hub.constants import HF_HUB_CACHE

    with tempfile.TemporaryDirectory() as home:
        ladder = Operator(Path(home), "")
        ladder.config = yaml.safe_load((ROOT / "registry/local.yaml").read_text())
        ladder.configure(policy={"retries_per_tier": 0})
        ladder.env["HF_HUB_CACHE"] = os.fspath(HF_HUB_CACHE)
        shutil.copytree(ROOT / "examples/overnight", ladder.folder, dirs_exist_ok=True)
        subprocess.run(["git", "init", "-q"], cwd=ladder.folder, check=True)
        issues = list(map(json.loads, (ladder.folder / "issues.jsonl").read_text().splitlines()))
        whole = (ladder.folder / "calc.py").read_text()
        files = {"one function": whole.split("\n\n\n"), "five functions": [whole] * len(issues)}
        for size, texts in files.items():
            made = []
            for issue, text in zip(issues, texts, strict=True):
                ladder.write("calc.py", text.strip() + "\n")
                made.append(attempt(ladder, tier, issue))
            applied = sum(bool(each["changed_files"]) for each in made)
            passed = sum(each["verdict"] == "passed" for each in made)
            print(f"a file of {size}: {applied} of {len(made)} replies applied; {passed} passed")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "large")
