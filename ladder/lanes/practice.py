"""The pretend models of the practice ladder. They go by key words, and call nothing.

The one named `cheap` falls for misleading words, unless a system text or examples guide it.
"""

import json
import math
import re
from typing import Any

from ladder.domain import schemas
from ladder.domain.confidence import Token
from ladder.lanes.driver import CallContext, Driver
from ladder.lanes.messages import Reply, Usage
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane

# The first pattern that matches gives the team, and how sure the cheap model is of it.
_MISLEADING = (
    ("(card form|payment page).*(freez|error|crash)", "bug", "billing"),
    ("owner of|former colleague", "account", "bug"),
)
_PLAIN = (
    ("card|invoice|refund|charged|payment|downgrade|price", "billing"),
    ("password|sign in|log in|email address", "account"),
    ("crash|blank|error|closes|freez|export", "bug"),
)
# The right answer, and the cheap model's.
_CAPITALS = {
    "france": ("Paris", "Paris"),
    "japan": ("Tokyo", "Tokyo"),
    "australia": ("Canberra", "Sydney"),
}
_SURE, _UNSURE = 0.99, 0.6
_LABELS = "nothing else:\n"
_NO_IDEA = "I am a pretend model. I know only about support tickets and a few capital cities."


class PracticeDriver(Driver):
    def send(self, lane: Lane, request: Request, context: CallContext) -> Reply:
        is_careless = lane.api_name == "cheap" and not (request.system or request.examples)
        question, _, rest = request.last_turn.partition("\n\nReply with ")
        team, confidence = _team(question.casefold(), is_careless)
        if request.schema:
            text = json.dumps(_filled(request.schema, team, question))
        elif _LABELS in rest:
            labels = rest.partition(_LABELS)[2].partition("\n\n")[0].splitlines()
            text, confidence = (team, confidence) if team in labels else (labels[0], _UNSURE)
        else:
            text = _free_text(question.casefold(), is_careless)
        tokens = (Token(text.encode(), math.log(confidence)),) if request.logprobs else ()
        return Reply(
            text=text, usage=Usage(len(request.text) // 4, len(text) // 4 + 1), tokens=tokens
        )


def _team(ticket: str, is_careless: bool) -> tuple[str, float]:
    for pattern, right, wrong in _MISLEADING:
        if re.search(pattern, ticket):
            return (wrong, _UNSURE) if is_careless else (right, _SURE)
    return next(((team, _SURE) for x, team in _PLAIN if re.search(x, ticket)), ("bug", _UNSURE))


def _filled(schema: dict[str, Any], team: str, ticket: str) -> dict[str, Any]:
    """Each boolean says whether the ticket sounds urgent."""
    found: dict[str, Any] = {}
    for field, rules in schemas.leaf_fields(schema).items():
        labels = schemas.labels_of(rules)
        if labels == [True, False]:
            found[field] = bool(re.search("twice|cannot|crash|no longer", ticket))
        else:
            found[field] = team if team in labels else next(iter(labels), _NO_IDEA)
    return found


def _free_text(question: str, is_careless: bool) -> str:
    if "capital" in question and (country := next((x for x in _CAPITALS if x in question), None)):
        return _CAPITALS[country][is_careless]
    return "Thank you for writing. We are looking into it." if "ticket" in question else _NO_IDEA
