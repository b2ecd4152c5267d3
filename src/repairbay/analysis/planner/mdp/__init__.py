"""The factored MDP as arrays, its objectives, its Lagrangian relaxation and its simulation."""
