"""Made-up support tickets, for trying a job on more rows than a starter has."""

import random

# Each kind of ticket, and how common it is.
_KINDS = {
    "I was charged twice for {}.": 5,
    "Please send the invoice for {} again.": 4,
    "Can I have a refund for {}?": 3,
    "The export from {} is blank.": 6,
    "The app crashes when I open {}.": 6,
    "I cannot sign in to {}.": 4,
    "My password for {} no longer works.": 3,
    "Change the email address on {}.": 2,
    "The card form in {} freezes.": 2,
    "Make my colleague the owner of {}.": 2,
}
_THINGS = ("our workspace", "the team plan", "the March project", "my dashboard", "the archive")


def as_csv(count: int) -> str:
    """The same every time, and a longer table begins as a shorter one does."""
    chance, lines = random.Random(1), ["id,text"]
    for number in range(1, count + 1):
        (kind,) = chance.choices(list(_KINDS), list(_KINDS.values()))
        lines.append(f"{number},{kind.format(chance.choice(_THINGS))}")
    return "\n".join(lines) + "\n"
