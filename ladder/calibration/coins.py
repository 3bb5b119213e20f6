"""The one source of chance behind every claim."""

import random

# The system's, so that nobody can foresee a draw and a calling program's seed cannot repeat one.
COINS = random.SystemRandom()
