#!/bin/sh
# The main job on two small local models, with its state in the folder given. Run by `make demo`.
# Nothing is scripted: it reports whatever the models say.
set -eu
TICKETS=$(cd "$(dirname "$0")/tickets" && pwd)
mkdir -p "$1"
cd "$1"
rm -rf state labelled.xlsx report.html
export LADDER_REGISTRY=local LADDER_STATE_DIR="$PWD/state"

run() {
    printf '\n$ %s\n' "$1"
    eval "$1" < /dev/null || echo "(exit $?)"
}

printf '== One question, with a check. A rejected answer waits for approval.\n'

# The word is in a file, since a retry is told the check's command.
run 'echo Saturday > expected.txt'
run 'ladder dispatch "Which day comes after Friday?" --check "grep -qif expected.txt" \
    --temperature 0 --max-tokens 100 --key friday'
run 'ladder promote --all --budget 1'

printf '\n== A table of 60 tickets. The smallest model labels them, and a larger one audits it.\n'
cp "$TICKETS/tickets.csv" "$TICKETS/examples.csv" .
run 'ladder dispatch "Ticket: {{text}}
Which team should handle this ticket?" --batch tickets.csv --id-column id \
    --choices billing,bug,account --examples examples.csv --temperature 0 \
    --stop-after-rejections 0 --key tickets --budget 1 > /dev/null'
run 'ladder calibrate tickets --match 0.9 --reference small --budget 1 --auto-climb'
run 'ladder results tickets --table -o labelled.xlsx'
run 'ladder report --batch tickets --html report.html'

printf '\nThese models are free and very small, so there is no saving, and many labels are wrong.\n'
printf 'The claim says only that they match the larger model. See for yourself in %s:\n' "$PWD"
ls labelled.xlsx report.html
