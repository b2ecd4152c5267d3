"""Presentation: views convert results to documents, and writers serialize documents."""
