"""A saved run: its parts, manifest and ledger, how it is written and resumed, and how views read it."""
