#!/bin/sh
# A week of a nightly job, with no key and no download: sh week.sh [NIGHTS]
# It works in a scratch folder, and its two "models" are the rules in model.sh.
EXAMPLE=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)" || exit 1
export PATH="$EXAMPLE:$PATH" LADDER_REGISTRY="$EXAMPLE/registry.yaml" LADDER_STATE_DIR="$PWD/state"

for night in $(seq "${1:-7}"); do
    echo "== Night $night"
    python3 "$EXAMPLE/tickets.py" "$night" > tonight.csv

    ladder dispatch "Which team? {{text}}" --batch tonight.csv --id-column id --append \
        --choices billing,bug,account --key tickets --budget 1 --quiet > /dev/null
    ladder calibrate tickets --match 0.9 --standing --budget 1
    ladder promote --all --batch tickets --budget 1 --quiet > /dev/null
done

ladder report --batch tickets
echo "The ledger is in $LADDER_STATE_DIR"
