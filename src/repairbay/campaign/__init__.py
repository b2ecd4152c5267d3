"""An open campaign: command dispatch, move execution, log replay and the integrity check."""
