"""Writes the classifier's table from the training prompts. Run by `make features`."""

import json
from collections import Counter, defaultdict

from ladder.domain.fields import TASK_CLASSES
from ladder.routing.classify import TABLE, TOTAL, Classifier
from ladder.routing.features import features
from ladder.routing.words import instruction
from tests.support.operator import DATA

FOLDS = 10


def examples(name):
    lines = (DATA / f"prompts-{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [(row["prompt"], row["task_class"]) for row in map(json.loads, lines)]


def table(labelled):
    counts = defaultdict(Counter)
    for prompt, label in labelled:
        for feature in features(instruction(prompt)):
            counts[feature][label] += 1
    # Pairs that occur once would treble the table, and gain nothing in cross-validation.
    kept = {
        feature: seen for feature, seen in counts.items() if "_" not in feature or seen.total() > 1
    }
    kept[TOTAL] = sum(kept.values(), Counter())
    rows = (
        (feature, *(str(kept[feature][name]) for name in TASK_CLASSES)) for feature in sorted(kept)
    )
    return "".join(" ".join(row) + "\n" for row in rows)


def cross_validated(labelled):
    """The figure to tune on, so that the held-out prompts stay unseen."""
    right = 0
    for fold in range(FOLDS):
        trained = Classifier(table(x for at, x in enumerate(labelled) if at % FOLDS != fold))
        right += sum(trained.classify(prompt) == label for prompt, label in labelled[fold::FOLDS])
    return right / len(labelled)


if __name__ == "__main__":
    training = examples("training")
    TABLE.write_text(table(training), encoding="utf-8")
    print(f"{len(training):,} prompts; {cross_validated(training):.1%} in cross-validation")
