"""Private. A module for each kind of check. `gate.py` has the table of them."""
