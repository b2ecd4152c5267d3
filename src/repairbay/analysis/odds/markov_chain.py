"""Compile a job into an absorbing Markov chain by breadth-first search.

The next check of a job depends only on its level and phase, so those pairs are the states of a Markov chain. The work
ends at the goal or at a refusal, and those states are absorbing. Only reachable states are built, and transitions keep
their integer weights, so that one chain serves both floating-point and exact arithmetic.
"""

from collections.abc import Hashable
from math import gcd, inf, log10

from repairbay.core import limits
from repairbay.core.chance import Spread
from repairbay.core.errors import BadInput
from repairbay.core.jobs import Job, Step, Stop
from repairbay.core.messages import OptionRef

# Overheads counted against `limits.MAX_TRANSITIONS`. Higher values reject large jobs sooner; lower values
# let a job with many distinct checks, or many short rows, take longer to compile.
CHECK_OVERHEAD = 50
STATE_OVERHEAD = 5
UNDERFLOW_EXPONENT = -300  # base 10; slightly above that of the smallest normal float


class ProblemTooLargeError(BadInput):
    """A query exceeds a documented size limit. The message says what to reduce."""


class _StateIndexTable(dict[int, int]):
    """State indices of one phase, by level. Looking up a new level clamps it and adds its state to the chain."""

    __slots__ = ("chain", "phase")
    chain: MarkovChain
    phase: Hashable

    def __missing__(self, level: int) -> int:
        chain = self.chain
        if chain.min_level <= level <= chain.max_level:
            state = len(chain.levels)
            chain.levels.append(level)
            chain.phases.append(self.phase)
        else:
            state = self[chain.max_level if level > chain.max_level else chain.min_level]
        self[level] = state
        return state


class CheckDistribution:
    """The outcomes of one check, as the parallel lists `steps`, `weights` (in lowest terms) and `probabilities`."""

    __slots__ = ("probabilities", "steps", "total_weight", "use_probability", "weights")

    def __init__(self, distribution: Spread[Step]) -> None:
        divisor = gcd(*distribution.values())
        self.steps = list(distribution)
        self.weights = [weight // divisor for weight in distribution.values()]
        self.total_weight = total = sum(self.weights)
        self.probabilities = [weight / total for weight in self.weights]
        self.use_probability = sum([weight // divisor for step, weight in distribution.items() if step.uses]) / total

    @property
    def pass_weight(self) -> int:
        return sum([weight for step, weight in zip(self.steps, self.weights, strict=True) if step.passed])


class MarkovChain:
    """The states that `job` can reach on its way to the level `goal`. State 0 is the start.

    `levels` and `phases` are indexed by state. `rows` maps each state that has a next check to that check and to the
    successor of each of its steps. Every other state is absorbing, and is in `goal_states` or `stop_reasons`.

    Stock is not part of the state, which would multiply the state count by it; the solvers count it separately. `stock`
    is None unless it can run out before the goal.
    """

    def __init__(self, job: Job, goal: int) -> None:
        self.levels, self.phases, self.goal = [job.level], [job.phase], goal
        self.min_level, self.max_level = job.min_level, job.whole if job.max_level is None else job.max_level
        self.rows: dict[int, tuple[list[int], CheckDistribution]] = {}
        self.goal_states: list[int] = []
        self.stop_reasons: dict[int, str] = {}
        self.checks: dict[Hashable, CheckDistribution] = {}  # by the result of `Job.terms`
        self.size = 0  # transitions plus overheads
        if job.barred and job.level < goal:
            self.stop_reasons[0] = job.barred.reason
        else:
            self._explore_states(job, goal)
        self.stock = job.stock if job.stock is not None and job.stock < self.count_max_units() else None

    @property
    def state_count(self) -> int:
        return len(self.levels)

    def _explore_states(self, job: Job, goal: int) -> None:
        tables: dict[Hashable, _StateIndexTable] = {}

        def get_table(phase: Hashable) -> _StateIndexTable:
            if phase not in tables:
                table = tables[phase] = _StateIndexTable()
                table.chain, table.phase = self, phase
            return tables[phase]

        get_table(job.phase)[job.level] = 0
        cache: dict[Hashable, tuple[CheckDistribution, list[tuple[int, _StateIndexTable]]]] = {}
        # `self.levels` is the search queue: table lookups append to it during the loop.
        for state, level in enumerate(self.levels):
            if level >= goal:
                self.goal_states.append(state)
                continue
            terms = job.terms(level, self.phases[state])
            if terms not in cache:
                if isinstance(terms, Stop):
                    self.stop_reasons[state] = terms.reason
                    continue
                check = self.checks[terms] = CheckDistribution(job.check(terms))
                cache[terms] = check, [(step.shift, get_table(step.phase)) for step in check.steps]
                self.size += CHECK_OVERHEAD
            check, transitions = cache[terms]
            self.rows[state] = [table[level + shift] for shift, table in transitions], check
            self.size += len(transitions) + STATE_OVERHEAD
            if self.size > limits.MAX_TRANSITIONS:
                raise ProblemTooLargeError(
                    t"That job has more than {limits.MAX_TRANSITIONS:,} transitions. "
                    t"Aim for a nearer level, with {OptionRef('to')}."
                )

    def compute_longest_path(self) -> float:
        """Return the maximum number of checks before absorption, or infinity if a check can make no progress."""
        lengths = dict[int, float]()
        for state in sorted(self.rows, key=lambda state: (self.levels[state], state), reverse=True):
            successors, _ = self.rows[state]
            lengths[state] = 1 + max(
                [lengths.get(successor, inf) if successor in self.rows else 0 for successor in successors]
            )
            if lengths[state] == inf:
                return inf
        return lengths.get(0, 0)

    def compute_shortest_path(self) -> float:
        """Return the minimum number of checks that can reach the goal, or infinity if it is unreachable."""
        # States are numbered in breadth-first order, so one pass suffices and the first goal state is the nearest.
        distances = {0: 0}
        for state, (successors, _) in self.rows.items():
            for successor in successors:
                distances.setdefault(successor, distances[state] + 1)
        return distances[self.goal_states[0]] if self.goal_states else inf

    def can_underflow(self, check_count: int) -> bool:
        """Return whether a path of `check_count` checks can have a probability too small for a float."""
        min_probability = min([min(check.probabilities) for check in self.checks.values()], default=1)
        return check_count * log10(min_probability) < UNDERFLOW_EXPONENT

    def count_max_units(self) -> float:
        """Return an upper bound on the units of stock that a run can use, which may be infinite."""
        steps = [step for check in self.checks.values() for step in check.steps]
        gains = [step.shift for step in steps if step.uses]
        if not gains:
            return 0
        if min(gains) <= 0 or any(step.shift < 0 for step in steps):
            return inf
        return -((self.levels[0] - self.goal) // min(gains))
