import importlib.util
from pathlib import Path
from typing import Annotated

from ladder.cli.context import Context
from ladder.cli.options import AutoClimb, option
from ladder.errors import UsageError

EXAMPLE = "ladder mcp --budget 2 --allow-check tests='pytest -q'"


def command(
    context: Context,
    budget: Annotated[
        float, option(value="USD", help="The most that the server may spend until it is restarted.")
    ],
    root: Annotated[
        Path | None,
        option(value="PATH", help="Where files may be; the working directory by default."),
    ] = None,
    allow_check: Annotated[
        list[str] | None,
        option(value="NAME=COMMAND", help="A check that the caller may ask for; repeatable."),
    ] = None,
    allow_file: Annotated[
        list[str] | None,
        option(value="GLOB", help="Secret or ignored files that it may send; repeatable."),
    ] = None,
    auto_climb: AutoClimb = False,
) -> None:
    """Let an agent delegate subtasks, as an MCP server on stdio. It can never promote."""
    if not importlib.util.find_spec("mcp"):
        raise UsageError(
            "the `mcp` extra is not installed. In ladder's checkout: pip install '.[mcp]'"
        )
    from ladder.mcp.server import server_for

    pairs = [each.partition("=") for each in allow_check or ()]
    checks = {name.strip(): text for name, _, text in pairs}
    if len(checks) < len(pairs) or not all(x and text.strip() for x, text in checks.items()):
        raise UsageError("each --allow-check needs a name of its own, as in tests='pytest -q'.")
    ladder = context.ladder
    delegation = ladder.delegation(
        budget=budget, root=root, allow_check=checks, allow_file=allow_file, auto_climb=auto_climb
    )
    # The person will not be in the client's folder or environment, so commands name both places.
    context.common.registry = str(ladder._resources.registry.path)
    context.common.state_dir = ladder._resources.state_dir
    context.common.ledger = ladder._resources.url
    server_for(delegation, checks, context.command).run()
