"""Solves a query, and turns the resulting policy into moves and purchases."""
