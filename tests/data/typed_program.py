"""A program that must pass `mypy --strict` against the installed wheel."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ladder import AsyncLadder, Ladder, Result


class City(BaseModel):
    name: str


def is_short(answer: str, row: dict[str, Any]) -> bool:
    return len(answer) < len(row["text"])


def label(rows: list[dict[str, str]]) -> float:
    with Ladder(progress=True) as ladder:
        results = ladder.batch(rows, "{{text}}", schema=City, check=is_short, files=Path("a.txt"))
        ladder.promote(results, budget=1)
        return ladder.calibrate("k", match=0.95, budget=2).cost_usd


async def ask(rows: list[dict[str, str]]) -> list[Result]:
    async with AsyncLadder() as ladder:
        first = await ladder.dispatch("Capital of France?", contains="Paris", max_tokens=5)
        return [first] + [result async for result in ladder.batch(rows, "{{text}}", key="k")]
