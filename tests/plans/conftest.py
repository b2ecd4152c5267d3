import pytest

from repairbay.analysis.planner import solver


def compute_fingerprint(mdp):
    """Return a key that distinguishes the MDPs that one party can produce."""
    subproblems = tuple(
        (
            tuple(subproblem.states),
            subproblem.probabilities.tobytes(),
            tuple((task.says, task.rounds) for task in subproblem.tasks),
        )
        for subproblem in mdp.subproblems
    )
    return mdp.horizon, mdp.initial_resources.tobytes(), subproblems


@pytest.fixture
def shared_solves(monkeypatch):
    """Memoize the solvers within one test, so that `auto` after `plan`, or a second bisection, reuses solutions."""

    def memoize(solve):
        solutions = {}

        def solve_once(mdp, *arguments):
            key = compute_fingerprint(mdp), repr(arguments)
            if key not in solutions:
                solutions[key] = solve(mdp, *arguments)
            return solutions[key]

        return solve_once

    for name in ("_solve_exactly", "_solve_priced", "_solve_approximately"):
        monkeypatch.setattr(solver, name, memoize(getattr(solver, name)))
