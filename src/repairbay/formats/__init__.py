"""Readers and writers for the files that users exchange: rosters and spreadsheets."""
