"""The campaign file: its SQLite database, ledger, seats and migrations."""
