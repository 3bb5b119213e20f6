#!/bin/sh
# The main job on two small local models, with its state in the folder given. Run by `make demo`.
# Nothing is scripted: it reports whatever the models say.
set -eu
mkdir -p "$1"
cd "$1"
rm -rf state
export LADDER_REGISTRY=local LADDER_STATE_DIR="$PWD/state"

run() {
    printf '\n$ %s\n' "$1"
    eval "$1" < /dev/null || echo "(exit $?)"
}

ids() {
    python -c 'import json, sys; print(*(json.loads(line)["id"] for line in sys.stdin))'
}

run 'ladder dispatch "What is the capital of France?" --contains Paris --temperature 0'

# The word is in a file, since a retry is told the check's command.
run 'echo Saturday > expected.txt'
run 'ladder dispatch "Which day comes after Friday?" --check "grep -qif expected.txt" \
    --temperature 0 --max-tokens 100'

bundle=$(ladder log --status pending --json | ids)
if [ -n "$bundle" ]; then
    run 'ladder queue'
    run "ladder promote $bundle"
else
    printf '\nNothing was staged this time, so there is nothing to promote.\n'
fi

latest=$(ladder log --limit 1 --json | ids)
run "ladder show $latest"
[ -n "$(ladder log --status accepted --json)" ]
