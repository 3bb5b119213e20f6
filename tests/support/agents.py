"""Stand-ins for agent programs: real child processes that do what a test says."""

import json
import shlex


def use_program(ladder, script, output="text", **model):
    """Makes every `acme` model this shell script. Its $1 is the model."""
    path = ladder.home / "agent"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    provider = {"protocol": "command", "command": [str(path), "{model}"], "output": output}
    ladder.configure(
        providers={"acme": provider}, routing={"tier_map": {"fast": {"fallback": ...}}}
    )
    ladder.configure_model("small", **model)


def printing(*events, stderr="", code=0):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in events)
    out = shlex.quote("".join(f"{line}\n" for line in lines))
    return f"printf %s {out}; printf %s {shlex.quote(stderr)} >&2" + (f"; exit {code}" * bool(code))
