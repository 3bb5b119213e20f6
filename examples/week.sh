#!/bin/sh
# A week of a nightly job that learns, on the pretend models: sh week.sh [NIGHTS]
# It needs no key and no download, and works in a scratch folder.
set -eu
cd "$(mktemp -d)"
export LADDER_REGISTRY=practice LADDER_STATE_DIR="$PWD/state"
nights=${1:-7}

ladder new made-up --rows $((nights * 150)) --quiet
cat > tickets.yaml << 'END'
batch: tonight.csv
id_column: id
append: true
steps:
  - {name: team, prompt: "Which team? {{text}}", choices: [billing, bug, account], match: 0.9, learn: words}
END

for night in $(seq "$nights"); do
    echo "== Night $night"
    sed -n "1p; $((night * 150 - 148)),$((night * 150 + 1))p" made-up.csv > tonight.csv
    ladder run tickets.yaml --budget 1 --auto-climb
done

ladder report --batch tickets
echo "The ledger is in $LADDER_STATE_DIR"
