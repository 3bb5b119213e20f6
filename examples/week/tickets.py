"""Prints one night's 150 made-up support tickets as CSV. Give it the night's number."""

import random
import sys

# Each kind of ticket, and how common it is.
KINDS = {
    "I was charged twice for {}.": 5,
    "Please send the invoice for {} again.": 4,
    "Can I have a refund for {}?": 3,
    "The export from {} is blank.": 6,
    "The app crashes when I open {}.": 6,
    "I cannot sign in to {}.": 4,
    "My password for {} no longer works.": 3,
    "Change the email address on {}.": 2,
    "The card form in {} freezes.": 3,
    "Make my colleague the owner of {}.": 3,
}
THINGS = ("our workspace", "the team plan", "the March project", "my dashboard", "the archive")

night = int(sys.argv[1])
chance = random.Random(night)
print("id,text")
for number, kind in enumerate(chance.choices(list(KINDS), list(KINDS.values()), k=150)):
    print(f"{night}-{number},{kind.format(chance.choice(THINGS))}")
