from ladder.cli.context import Context
from ladder.domain.money import usd_text
from ladder.support.plural import counted

EXAMPLE = "ladder migrate --ledger postgresql://ladder@db.example/ladder"


def command(context: Context) -> None:
    """Copy this state folder's history to a team's ledger on PostgreSQL."""
    found = context.ladder.migrate()
    if context.json:
        context.print_json(found.to_dict())
    what = f"{counted(found.chains, 'task')} and {counted(found.calls, 'call')}"
    what += f" ({usd_text(found.cost_usd)})"
    if found.copied:
        context.info(f"copied {what} to {found.ledger}. The counts and the sums agree.")
        context.info("Set LADDER_LEDGER wherever ladder runs, cron included, so that all use it.")
    else:
        context.info(f"{found.ledger} has these {what} already, so nothing was changed.")
