"""Near-optimal policies, by backward induction over representative states and a subset of the joint actions."""
