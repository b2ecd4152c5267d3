"""The planning problem of Chronology."""
