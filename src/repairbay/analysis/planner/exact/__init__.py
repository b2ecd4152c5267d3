"""Optimal policies, by factored backward induction and policy iteration."""
