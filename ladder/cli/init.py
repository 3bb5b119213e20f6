import os
from typing import Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.documents import suggestion
from ladder.errors import UsageError
from ladder.files import write_atomically
from ladder.lanes.caller import obstacle
from ladder.provider_registry.load import load, ready_made, user_registry

EXAMPLE = "ladder init anthropic"


def command(
    common: Common,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help=f"One of: {', '.join(ready_made())}.")
    ] = "wave7_models",
    force: Annotated[bool, option("--force", help="Replace yours, and keep a copy.")] = False,
) -> None:
    """Copy a ready-made ladder to your config folder, and say what it still needs."""
    context, choices, target = Context(common), ready_made(), user_registry()
    if (source := choices.get(name.removesuffix(".yaml"))) is None:
        raise UsageError(f"there is no ready-made ladder {name!r}. {suggestion(name, choices)}")
    text = source.read_text(encoding="utf-8")
    if target.exists() and target.read_bytes() != text.encode():
        if not force:
            raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
        copies = (target.with_suffix(f".{number}.bak") for number in range(1, 1_000_000))
        copy = next(each for each in copies if not each.exists())
        target.replace(copy)
        context.say(f"kept the old one as {copy}")
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, text)
    lanes = load(target).lanes_in_use
    needs = list(dict.fromkeys(found.reason for lane in lanes if (found := obstacle(lane))))
    if context.json:
        keys = sorted({lane.provider.api_key_env for lane in lanes if lane.key.problem})
        context.print_json({"path": str(target), "missing_keys": keys, "problems": needs})
    context.say(f"wrote {target}")
    for need in needs:
        context.warn(need)
    if os.environ.get("LADDER_REGISTRY"):
        context.warn("LADDER_REGISTRY is set, and is used instead of this file")
    context.say("next: ladder validate-ladder")
