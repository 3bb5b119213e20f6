from functools import partial
from typing import Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.provider_registry.load import ready_made
from ladder.routing.clouds import NEEDS

EXAMPLE = "ladder init anthropic"
FIRST = ("base_url", "models", "key_env", "price", "force")
_own = partial(option, panel="For a provider that is not ready-made")
_cloud = partial(option, panel="For a cloud, with --models")


def command(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME",
            help=f"One of: {', '.join(sorted([*ready_made(), *NEEDS]))}.",
            show_default=False,
        ),
    ] = None,
    base_url: Annotated[
        str | None, _own(value="URL", help="The address of any other server.")
    ] = None,
    models: Annotated[
        str | None, _own(value="A,B,C", help="The models to use, cheapest first.")
    ] = None,
    key_env: Annotated[str | None, _own(value="NAME", help="The variable with the key.")] = None,
    protocol: Annotated[
        str | None, _own(value="P", help="`openai`, `responses` or `anthropic`.")
    ] = None,
    price: Annotated[
        list[str] | None,
        _own(value="MODEL=IN,OUT", help="Dollars per million tokens; repeatable."),
    ] = None,
    resource: Annotated[str | None, _cloud(value="NAME", help="On Azure.")] = None,
    region: Annotated[str | None, _cloud(value="NAME", help="On Bedrock or Vertex.")] = None,
    project: Annotated[str | None, _cloud(value="ID", help="On Vertex.")] = None,
    workspace: Annotated[str | None, _cloud(value="ID", help="For Claude on Vertex.")] = None,
    force: Annotated[
        bool, option("--force", help="Replace your registry, and keep a copy of the old one.")
    ] = False,
) -> None:
    """Choose your models and their prices. This writes a file called the registry."""
    installed = context.ladder.init(
        name,
        base_url=base_url,
        models=models,
        key_env=key_env,
        protocol=protocol,
        price=price,
        resource=resource,
        region=region,
        project=project,
        workspace=workspace,
        ask=context.ask,
        force=force,
    )
    if context.json:
        context.print_json(installed.to_dict())
    context.info("next: ladder validate-ladder, or to try each model: ladder lanes --probe")
