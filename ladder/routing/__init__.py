"""Private. Judgments about work and lanes: class, scope, weight, routes and tuning."""
