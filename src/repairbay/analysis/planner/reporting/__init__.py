"""Builds the `Plan` and `Outlook` results from a solved plan."""
