"""Private. Drivers: each sends one request to one lane. Vendors are YAML, not code."""
