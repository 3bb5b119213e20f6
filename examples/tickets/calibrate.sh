#!/bin/sh
# Labels tickets on the smallest embedded model, and calibrates them against a larger one.
# With no key: LADDER_REGISTRY=local sh calibrate.sh [REFERENCE_TIER]
cd "$(dirname "$0")" || exit 1
set -x

ladder dispatch "Ticket: {{text}}
Which team should handle this ticket?" --batch tickets.csv --choices billing,bug,account \
    --examples examples.csv --temperature 0 --stop-after-rejections 0 \
    --key tickets --budget 1 > /dev/null
ladder calibrate tickets --match 0.9 --reference "${1:-large}" --budget 2
ladder promote --all --batch tickets --budget 5 > /dev/null
ladder report --batch tickets
