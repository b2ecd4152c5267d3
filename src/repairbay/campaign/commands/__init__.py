"""Commands that operate on the log, the settings or the file, as opposed to moves and queries."""
