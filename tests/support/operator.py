"""Runs the installed command as an operator would, in a scratch home with no real key."""

import contextlib
import copy
import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from ladder.store.store import connect
from tests.support import in_process

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
BIN = Path(sys.executable).parent
KEY, OTHER_KEY = "acme-test-key-0123456789", "other-test-key-9876543210"
SQLITE_COLUMNS = """
SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
WHERE t.type = 'table' ORDER BY 1, cid
"""
POSTGRES_COLUMNS = """
SELECT table_name::text, column_name::text FROM information_schema.columns
WHERE table_schema = 'ladder' AND table_name != 'format' ORDER BY 1, ordinal_position
"""
# What the scripted server's usual 100 tokens in and 10 out cost on each model.
SMALL, MIDDLE, LARGE, MINI = 0.00012, 0.0006, 0.0024, 0.00013


def prices(cost_in, cost_out, **more):
    return {"cost_input_per_mtok": cost_in, "cost_output_per_mtok": cost_out} | more


def registry(url):
    """Three rungs at costs 1, 5 and 20. The lowest has a fallback, in the other protocol."""
    return {
        "providers": {
            "acme": {
                "protocol": "openai",
                "base_url": f"{url}/v1",
                "api_key_env": "ACME_API_KEY",
                "models": {"small": prices(1, 2), "middle": prices(5, 10), "large": prices(20, 40)},
            },
            "other": {
                "protocol": "anthropic",
                "base_url": url,
                "api_key_env": "OTHER_KEY",
                "models": {"mini": prices(1, 3)},
            },
        },
        "routing": {
            "tier_map": {
                "fast": {
                    "provider": "acme",
                    "model": "small",
                    "cost_ratio": 1,
                    "fallback": [{"provider": "other", "model": "mini"}],
                },
                "medium": {"provider": "acme", "model": "middle", "cost_ratio": 5},
                "heavy": {"provider": "acme", "model": "large", "cost_ratio": 20},
            },
            "escalation_order": ["fast", "medium", "heavy"],
        },
        "policy": {"max_wait_s": 0, "max_output_tokens": 1000},
    }


def merged(base, changes):
    """Mappings merge at every depth, and `...` removes a key."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    both = base | {key: merged(base.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in both.items() if value is not ...}


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Operator:
    def __init__(self, home, url, in_process=False, ledger=None):
        self.ledger = ledger
        self.in_process, self.program = in_process, BIN / "ladder"
        self.home, self.state, self.folder = home, home / "state", home / "work"
        self.folder.mkdir(parents=True)
        self.registry, self.config = home / "registry.yaml", registry(url)
        self.env = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "LADDER_REGISTRY": str(self.registry),
            "LADDER_STATE_DIR": str(self.state),
            "ACME_API_KEY": KEY,
            "OTHER_KEY": OTHER_KEY,
        } | ({"LADDER_LEDGER": ledger} if ledger else {})
        self.configure()

    def on_host(self, name):
        """A colleague with the same registry and ledger, and their own folders."""
        other = copy.copy(self)
        other.state, other.folder = self.home / name / "state", self.home / name / "work"
        other.folder.mkdir(parents=True, exist_ok=True)
        other.env = self.env | {"LADDER_STATE_DIR": str(other.state), "LADDER_HOST": name}
        return other

    def anywhere(self):
        """On a shared ledger, a host that has never been used."""
        return self.on_host(os.urandom(4).hex()) if self.ledger else self

    def configure(self, **changes):
        self.config = merged(self.config, changes)
        self.registry.write_text(yaml.safe_dump(self.config, sort_keys=False))

    def configure_model(self, name, **fields):
        provider = "other" if name == "mini" else "acme"
        self.configure(providers={provider: {"models": {name: fields}}})

    def start(self, *words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = pipes | {"cwd": self.folder, "env": self.env} | options
        return subprocess.Popen([self.program, *map(str, words)], **options)

    def __call__(self, *words, code=0, stdin=None, **options):
        """Runs a command to its end, and requires that exit code."""
        if self.in_process and not options and threading.current_thread().name == "MainThread":
            ran = _ran(*in_process.run(list(map(str, words)), stdin, self.env, self.folder))
        else:
            piped = {} if stdin is None else {"stdin": subprocess.PIPE}
            ran = finish(self.start(*words, **piped, **options), stdin)
        assert code in (None, ran.code), f"exit {ran.code}\n{ran.out}\n{ran.err}"
        return ran

    def json(self, *words, **options):
        (result,) = self.rows(*words, **options)
        return result

    def rows(self, *words, **options):
        return self(*words, "--json", **options).rows

    def ask(self, *words, **options):
        """Dispatches the usual question, whose check wants Paris."""
        return self.json("dispatch", "Capital of France?", "--equals", "Paris", *words, **options)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def batch(self, rows, name="tasks.jsonl"):
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def bundles(self, folder="staged"):
        return sorted(path.stem for path in (self.state / "bundles" / folder).glob("*.json"))

    def sql(self, query, *values):
        if self.ledger:
            with contextlib.closing(connect(self.ledger)) as db, db.transaction("write"):
                found = db.execute(query, values)
                return found.fetchall() if found.description else []
        with (
            contextlib.closing(sqlite3.connect(self.state / "ledger.sqlite3", timeout=60)) as db,
            db,
        ):
            return db.execute(query, values).fetchall()

    def age(self, days):
        """Moves every time in the ledger into the past, or for negative days into the future."""
        for table, column in self.sql(POSTGRES_COLUMNS if self.ledger else SQLITE_COLUMNS):
            if column in ("at", "until") or column.endswith("_at"):
                self.sql(f"UPDATE {table} SET {column} = {column} - ?", days * 86400)

    def stored(self):
        tables = {table for table, _ in self.sql(POSTGRES_COLUMNS)} if self.ledger else ()
        rows = repr([self.sql(f"SELECT * FROM {table}") for table in sorted(tables)]).encode()
        return rows + b"".join(x.read_bytes() for x in self.state.rglob("*") if x.is_file())


def finish(process, stdin=None):
    out, err = process.communicate(stdin and stdin.encode(), timeout=1800)
    return _ran(process.returncode, out, err)


def _ran(code, out, err):
    ran = Ran(code, (out or b"").decode(), (err or b"").decode())
    assert "a bug in ladder" not in ran.err, Path(ran.err.split()[-1].rstrip(".")).read_text()
    return ran


def edit_bundle(path, **changes):
    path = Path(path)
    path.write_text(json.dumps(merged(json.loads(path.read_text()), changes)))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def is_gone(pid):
    """A zombie counts as gone: a container may have nobody to reap it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")
