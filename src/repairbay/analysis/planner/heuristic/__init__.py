"""Approximate policies for MDPs that are too large for backward induction, and the search that selects one."""
