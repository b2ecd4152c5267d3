"""An interpreter that follows a `Playbook` result through the game's real moves, as its instructions say.

It shares no code with the planner. The workshop only translates descriptions to moves and states to deficits: whether
a task can start is decided by playing it on a scratch state.
"""

from itertools import count
from random import Random

from repairbay.core.builtin_commands.time_moves import Wait
from repairbay.core.dice import RandomDice
from repairbay.core.errors import Refused
from repairbay.core.planning import Brief


class Table:
    def __init__(self, campaign, options, playbook):
        query = campaign.commands["plan"].from_arguments(options)
        self._state, self._playbook = query.apply_limit(campaign.state), playbook
        self._workshop = Brief(query).build_workshop(self._state)
        self._tracks = {track.name: track for track in self._workshop.tracks}
        self._scratch_dice = RandomDice(Random(0))

    def play_episode(self, rng):
        """Return whether following the playbook with dice from `rng` reaches the goal."""
        state, dice, long_task_ends = self._state, RandomDice(rng), {}
        for step in self._workshop.opening_steps:
            state = step.move.play(state, dice).state
        for resource in self._workshop.purchasable_resources:
            state = resource.make_purchase(resource.shortfall)[1].play(state, dice).state
        round_count, length = len(self._playbook.rounds), self._workshop.schedule.period_minutes
        for number in range(1, round_count + 1) if round_count else count(1):
            end = None
            if state.has_clock:
                end = state.time.deadline - (round_count - number) * length if round_count else state.clock + length
                for worker in getattr(state, state.worker_kind) if number > 1 else ():
                    if (idle_minutes := end - length - state.time.free(worker)) > 0:
                        state = Wait(duration=idle_minutes, by=worker).play(state, dice).state
            running = {job for job, minute in long_task_ends.items() if minute > end - length}
            choices = list(self._iter_choices(state, number, end, running))
            if not choices and not round_count:
                break
            for track, task in choices:
                for _ in range(task.repeat_count):
                    for step in task.list_steps(track.read(state)) if task.effects(track.read(state)) else ():
                        state = (outcome := step.move.play(state, dice)).state
                        if task.is_long:
                            long_task_ends[track.name] = outcome.work.end
        return not any(self._read_deficits(state).values())

    def _read_deficits(self, state):
        return {name: track.missing(track.read(state)) for name, track in self._tracks.items()}

    def _iter_choices(self, state, number, end, running):
        deficits, scratch, taken_jobs, taken_workers = self._read_deficits(state), state, set(running), set()
        job_count = len({job for job, deficit in deficits.items() if deficit} | running)
        for name, rule in ((section.name, rule) for section in self._playbook.sections for rule in section.rules):
            if not (_is_within(number, rule.first_round, rule.last_round) and _is_within(job_count, 0, rule.max_jobs)):
                continue
            for choice in sorted(rule.tasks, key=lambda choice: -deficits[choice.job]):
                track, deficit = self._tracks[choice.job], deficits[choice.job]
                task = _find_task(track, track.read(state), choice)
                if not task or choice.job in taken_jobs or taken_workers & set(task.workers):
                    continue
                stock = task.produces and state.get_part_count(task.produces.removesuffix(" parts"))
                if not (
                    _is_within(deficit, rule.min_missing, rule.max_missing) and _is_within(stock, 0, rule.max_stock)
                ):
                    continue
                if reserved := self._reserve_task(scratch, task, track.read(state), end):
                    scratch = reserved
                    taken_jobs.add(choice.job)
                    taken_workers.update(task.workers)
                    yield track, task
                    if name != "Orders":
                        break

    def _reserve_task(self, state, task, track_state, end):
        """Return `state` after `task` passes, or None if it is refused or does not fit the round that ends at `end`."""
        for step in task.list_steps(track_state):
            try:
                outcomes = (step.move.play(state, self._scratch_dice) for _ in range(1000))
                outcome = next(outcome for outcome in outcomes if outcome.passed is not False)
            except Refused:
                return None
            if end is not None and outcome.work:
                is_late = outcome.work.start >= end if task.is_long else outcome.work.end > end
                if is_late:
                    return None
            state = outcome.state
        return state


def _is_within(value, low, high):
    return (not low or value >= low) and (high is None or value <= high)


def _find_task(track, track_state, choice):
    for task in track.tasks:
        if task.says == choice.says and (effects := task.effects(track_state)):
            deficit = track.missing(track_state)
            if not choice.max_points or deficit - track.missing(effects[0][0]) == min(choice.max_points, deficit):
                return task
    return None
