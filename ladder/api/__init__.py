"""Private, except for `Ladder`. Each of its methods makes a plan and runs it."""
