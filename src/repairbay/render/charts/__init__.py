"""Charts of the probability of reaching a goal over time."""
