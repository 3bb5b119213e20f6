"""A check: the answer comes on stdin, exit 0 passes, and the retry is told what is printed."""

import json
import sys

try:
    invoice = json.load(sys.stdin)
    gap = invoice["net"] + invoice["tax"] - invoice["total"]
except (ValueError, KeyError, TypeError):
    sys.exit("the answer needs the numbers net, tax and total")
if abs(gap) > 0.005:
    sys.exit("net plus tax is not the total")
