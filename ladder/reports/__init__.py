"""Private, except for `Result`. What operations return: results, receipts, lists and spend."""
