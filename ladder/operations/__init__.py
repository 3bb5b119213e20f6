"""Private, except for `Ladder` and `Event`. Each module adds some of `Ladder`'s methods."""
