"""Exact odds of one repeated job, computed from its absorbing Markov chain."""
