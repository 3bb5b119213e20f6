from functools import partial
from typing import Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.provider_registry.load import ready_made

EXAMPLE = "ladder init anthropic"
_own = partial(option, panel="For a provider that is not ready-made")


def command(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME", help=f"One of: {', '.join(ready_made())}.", show_default=False
        ),
    ] = None,
    base_url: Annotated[str | None, _own(value="URL", help="Its API's address.")] = None,
    models: Annotated[str | None, _own(value="A,B,C", help="The climb, cheapest first.")] = None,
    key_env: Annotated[str | None, _own(value="NAME", help="The variable with the key.")] = None,
    protocol: Annotated[str | None, _own(value="P", help="`openai`, or `anthropic`.")] = None,
    price: Annotated[
        list[str] | None,
        _own(value="MODEL=IN,OUT", help="Dollars per million tokens; repeatable."),
    ] = None,
    force: Annotated[bool, option("--force", help="Replace yours, and keep a copy.")] = False,
) -> None:
    """Write a registry to your config folder, and say what it still needs."""
    installed = context.ladder.init(
        name,
        base_url=base_url,
        models=models,
        key_env=key_env,
        protocol=protocol,
        price=price,
        force=force,
    )
    if context.json:
        context.print_json(installed.to_dict())
    context.info("next: ladder validate-ladder, or for one tiny call to each: ladder lanes --probe")
