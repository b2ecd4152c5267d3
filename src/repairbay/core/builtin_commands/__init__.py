"""The moves that every game shares: editing units, passing time, and the timing of damage."""
