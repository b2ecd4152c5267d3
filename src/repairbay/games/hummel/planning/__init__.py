"""The planning problem of Hummel Quest."""
