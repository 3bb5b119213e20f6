"""How often the embedded models' `--edit` replies apply, on the overnight example's five issues."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.operator import ROOT, Operator


def attempts(ladder, tier):
    words = ("--repo", ".", "--edit", "calc.py", "--max-tokens", 300, "--temperature", 0)
    for row in ladder.rows(
        "dispatch", "--batch", "issues.jsonl", "--tier", tier, *words, code=None
    ):
        yield from ladder.json("show", row["id"])["dispatches"][0]["attempts"]


def main(tiers):
    from huggingface_hub.constants import HF_HUB_CACHE

    with tempfile.TemporaryDirectory() as home:
        ladder = Operator(Path(home), "")
        ladder.env |= {"LADDER_REGISTRY": "local", "HF_HUB_CACHE": os.fspath(HF_HUB_CACHE)}
        shutil.copytree(ROOT / "examples/overnight", ladder.folder, dirs_exist_ok=True)
        subprocess.run(["git", "init", "-q"], cwd=ladder.folder, check=True)
        for tier in tiers:
            made = list(attempts(ladder, tier))
            for each in made:
                print(
                    json.dumps([each["failure_class"], each["reasons"], each["text"]]),
                    file=sys.stderr,
                )
            applied = sum(bool(each["changed_files"]) for each in made)
            passed = sum(each["verdict"] == "passed" for each in made)
            print(f"{tier}: {applied} of {len(made)} replies applied; {passed} of 5 issues fixed")


if __name__ == "__main__":
    main(sys.argv[1:] or ["small", "large"])
