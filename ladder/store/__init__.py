"""Private. The state folder: the ledger says what happened, bundles say what will run."""
