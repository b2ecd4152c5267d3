"""Hummel Quest's commands: what each requires, what it changes, and how it shows its working."""
