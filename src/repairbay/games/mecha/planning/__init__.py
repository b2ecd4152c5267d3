"""The planning problem of Mecha."""
