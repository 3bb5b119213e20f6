"""Private. The steps of the loop in `ladder/dispatch.py`."""
