"""Private. Carries out a plan: attempts, calls, checks and delivery."""
