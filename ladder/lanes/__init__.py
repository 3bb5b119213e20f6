"""Private. A module per protocol, and the sideways walk. Vendors are YAML, not code."""
