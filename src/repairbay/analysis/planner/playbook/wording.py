"""Puts each rule of a playbook into words."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.playbook.participants import describe_extra_actors
from repairbay.analysis.planner.playbook.rules import Option, Rule
from repairbay.core.durations import format_game_time
from repairbay.core.playbook_results import PlaybookRule, PlaybookTask
from repairbay.core.state import State
from repairbay.core.text import counted, listing
from repairbay.core.workshop import UNBOUNDED, Schedule

MAX_ROUND_LABELS = 48
MAX_NAMED_JOBS = 2  # a choice between more than this many, and between all, reads "any job"


class RoundLabels(NamedTuple):
    """Names periods, which players call rounds. Round 1 is `first_period`, since no task fits an earlier one."""

    schedule: Schedule
    has_clock: bool
    first_period: int

    @classmethod
    def build(cls, mdp: FactoredMdp, rules: Sequence[Rule], *, has_clock: bool) -> RoundLabels:
        starts = (span.start for rule in rules for span in _iter_task_periods(rule))
        return cls(mdp.workshop.schedule, has_clock, 0 if mdp.horizon is None else min(starts, default=0))

    def format_start(self, period: int) -> str:
        """Return the latest time at which `period` starts, without the day if the schedule lies within one."""
        schedule = self.schedule
        minutes = (
            schedule.start,
            schedule.deadline or 0,
            schedule.get_period_end(period - 1) if period > self.first_period else schedule.start,
        )
        (first_day, _), (last_day, _), (day, time) = (format_game_time(minute).split(", ") for minute in minutes)
        return time if first_day == last_day else f"{day}, {time}"

    def format_round(self, period: int) -> str:
        return f"round {period - self.first_period + 1}" + (f" ({self.format_start(period)})" if self.has_clock else "")

    def list_rounds(self) -> tuple[str, ...]:
        periods = range(self.first_period, self.schedule.horizon or 0)
        return tuple(self.format_round(period).capitalize() for period in periods if len(periods) <= MAX_ROUND_LABELS)


def _iter_task_periods(rule: Rule) -> Iterator[range]:
    return (option.subproblem.tasks[index].rounds for option in rule.options for index in option.variants)


def describe_rule(mdp: FactoredMdp, rule: Rule, labels: RoundLabels, state: State) -> PlaybookRule:
    """Return `rule` as a record with its sentence. Its window is narrowed to the periods in which a task exists."""
    spans = list(_iter_task_periods(rule))
    first = max(rule.first_period, min(span.start for span in spans))
    last = min(rule.last_period, max(span.stop for span in spans) - 1)
    window = first if first > labels.first_period else None, last if last < (mdp.horizon or UNBOUNDED) - 1 else None
    text, deficit_range = _describe_options(mdp, rule.options), _describe_deficit_range(rule)
    if len(rule.options) > 1 and rule.max_deficit <= max(rule.min_deficit, 1):
        text += f", the first that needs {deficit_range}"
    elif len(rule.options) > 1:
        text += ", whichever needs the most points" + (deficit_range and f" among those that need {deficit_range}")
    elif deficit_range:
        text += f", if {rule.options[0].subproblem.track.name} needs {deficit_range}"
    if prefix := ", ".join(_iter_conditions(rule, *window, labels)):
        text = f"{prefix[0].upper()}{prefix[1:]}: {text}"
    first_round, last_round = (None if period is None else period - labels.first_period + 1 for period in window)
    return PlaybookRule(
        text=f"{text}.{describe_extra_actors(rule.options, state)}",
        tasks=tuple(PlaybookTask(item.subproblem.track.name, item.task.says, item.max_points) for item in rule.options),
        min_missing=rule.conditions.get("min_deficit"),
        max_missing=rule.conditions.get("max_deficit"),
        first_round=first_round,
        last_round=last_round,
        max_jobs=rule.conditions.get("max_jobs"),
        max_stock=rule.conditions.get("max_stock"),
    )


def _iter_conditions(rule: Rule, first: int | None, last: int | None, labels: RoundLabels) -> Iterator[str]:
    if last == (first or labels.first_period) or (first and first + 1 == labels.schedule.horizon):
        yield f"in {labels.format_round(first or labels.first_period)}"
    elif first is not None and last is not None:
        yield f"from {labels.format_round(first)} through {labels.format_round(last)}"
    elif last is not None:
        yield f"in {labels.format_round(last)} or earlier"
    elif first is not None:
        yield f"in {labels.format_round(first)} or later"
    if rule.max_jobs != UNBOUNDED:
        yield "with only 1 job left" if rule.max_jobs == 1 else f"with at most {rule.max_jobs} jobs left"
    if rule.max_stock != UNBOUNDED:
        amount = f"at most {rule.max_stock}" if rule.max_stock else "no"
        yield f"with {amount} {rule.options[0].task.produces} in stock"


def _describe_option(option: Option) -> str:
    """Return the description of `option`, with the size of its order and its setup steps."""
    text = option.task.says
    if option.max_points:
        text += f" by {counted(option.size_limit, 'point')}" if option.size_limit else " in full"
    setups = dict.fromkeys(
        ", ".join(step.description for step in setup(option.subproblem.states[state]))
        for index, mask in option.variants.items()
        if (setup := option.subproblem.tasks[index].setup)
        for state in np.flatnonzero(mask)
    )
    if any(setups):
        text += f" (first{', if needed' * (len(setups) > 1)}: {listing(filter(None, setups), 'or')})"
    return text


def _describe_options(mdp: FactoredMdp, options: Sequence[Option]) -> str:
    """Join the descriptions of `options` with "or", stating their common first and last words once."""
    phrases = [_describe_option(option).split(" ") for option in options]
    name_words = set(options[0].subproblem.track.name.split(" "))
    prefix = _find_common_prefix([words[:-1] for words in phrases], name_words)
    suffix = _find_common_prefix([words[: len(prefix) : -1] for words in phrases], name_words)[::-1]
    middles = [words[len(prefix) : len(words) - len(suffix)] for words in phrases]
    jobs = [subproblem for subproblem in mdp.subproblems if subproblem.deficit[0]]
    # A middle that is no longer than its job's name holds nothing else.
    is_any_job = [option.subproblem for option in options] == jobs and all(
        len(words) <= len(job.track.name.split(" ")) for words, job in zip(middles, jobs, strict=True)
    )
    choice = (
        "any job" if is_any_job and len(jobs) > MAX_NAMED_JOBS else listing(map(" ".join, middles), "or", UNBOUNDED)
    )
    return " ".join([*prefix, choice, *suffix])


def _find_common_prefix(phrases: list[list[str]], name_words: set[str]) -> list[str]:
    """Return the words with which all `phrases` begin, less any trailing `name_words`, so that no name is split."""
    prefix = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*phrases, strict=False))]
    while prefix and prefix[-1] in name_words:
        prefix.pop()
    return prefix


def _describe_deficit_range(rule: Rule) -> str:
    low, high = rule.min_deficit, rule.max_deficit
    if high == UNBOUNDED:
        return f"{low} or more points" if low > 1 else ""
    if low == high or high == 1:
        return f"exactly {counted(high, 'point')}"
    return f"{low} to {high} points" if low > 1 else f"at most {high} points"
