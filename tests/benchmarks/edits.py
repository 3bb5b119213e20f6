"""How often an embedded model's `--edit` replies apply, on the overnight example's five issues."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from ladder.domain.attachments import Attachment
from ladder.domain.task import BLANK
from ladder.jobs import prompts
from ladder.provider_registry.schema import Policy
from tests.support.operator import ROOT, Operator

OLD, NEW = "    return n + n\n", "    return n * n\n"


def worked_example():
    """Asked in the very words of a real task."""
    file = Attachment(path="calc.py", content=f"def square(n):\n{OLD}", in_repo="calc.py")
    task = BLANK.changed(prompt="square(3) gives 6, not 9.", repo=".", edit=("calc.py",))
    asked = prompts.request(task.changed(files=(file,)), Policy()).last_turn
    return {
        "input": asked,
        "output": f"calc.py\n<<<<<<< SEARCH\n{OLD}=======\n{NEW}>>>>>>> REPLACE",
    }


def main(tier):
    from huggingface_hub.constants import HF_HUB_CACHE

    with tempfile.TemporaryDirectory() as home:
        ladder = Operator(Path(home), "")
        ladder.config = yaml.safe_load((ROOT / "registry/local.yaml").read_text())
        ladder.configure(policy={"retries_per_tier": 0})
        ladder.env["HF_HUB_CACHE"] = os.fspath(HF_HUB_CACHE)
        shutil.copytree(ROOT / "examples/overnight", ladder.folder, dirs_exist_ok=True)
        subprocess.run(["git", "init", "-q"], cwd=ladder.folder, check=True)
        examples = ladder.batch([worked_example()], "examples.jsonl")
        work = (
            "--batch",
            "issues.jsonl",
            "--repo",
            ".",
            "--edit",
            "calc.py",
            "--examples",
            examples,
        )
        limits = ("--tier", tier, "--max-tokens", 120, "--temperature", 0)
        rows = ladder.rows("dispatch", *work, *limits, code=None)
        for row in rows:
            print(json.dumps([row["failure_class"], row["answer"] or row["best_text"]]))
        applied = sum(bool(row["changed_files"]) for row in rows)
        passed = sum(row["status"] == "accepted" for row in rows)
        print(f"{tier}: {applied} of {len(rows)} replies applied, and {passed} passed their tests")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "large")
