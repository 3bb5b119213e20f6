"""A check: the answer comes on stdin, exit 0 passes, and the retry is told what is printed."""

import json
import os
import re
import sys
from pathlib import Path

try:
    answer = json.load(sys.stdin)
    amounts = {name: float(answer[name]) for name in ("net", "tax", "total")}
except (ValueError, KeyError, TypeError):
    sys.exit("the answer needs the numbers net, tax and total")

# Made-up amounts can add up too. With --each, a task's key is its file.
invoice = Path(os.environ["LADDER_KEY"]).read_text(encoding="utf-8")
printed = {float(amount) for amount in re.findall(r"\d+\.\d\d", invoice)}
if invented := [name for name, amount in amounts.items() if amount not in printed]:
    sys.exit(f"not an amount in the invoice: {', '.join(invented)}")
if abs(amounts["net"] + amounts["tax"] - amounts["total"]) > 0.005:
    sys.exit("net plus tax is not the total")
