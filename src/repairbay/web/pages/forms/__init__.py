"""Builds the HTML form of any command from its declaration."""
