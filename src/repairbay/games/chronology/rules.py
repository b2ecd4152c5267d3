"""The arithmetic of Chronology's repairs. The numbers C1 to C8 are those of docs/games/chronology.md."""

from collections.abc import Sequence

from repairbay.core.dice import Difference
from repairbay.core.text import find_name
from repairbay.games.chronology.state import Character, Item, Party, Rules

CHECK_DICE = Difference(4, 6)


def get_skill_level(worker: Character, item: Item) -> int | None:
    """C4, C5: return the level of `worker` in the skill that repairs `item`, or None if untrained."""
    name = find_name(item.skill, worker.skills)
    return None if name is None else worker.skills[name]


def list_missing_tools(party: Party, item: Item) -> list[str]:
    """C6: return the tools that `item` needs and `party` lacks."""
    return [tool for tool in item.tools if not find_name(tool, party.tools)]


def list_modifiers(rules: Rules, party: Party, worker: Character, item: Item) -> list[tuple[int, str]]:
    """C4, C6: return the terms added to the dice, each as a value and a label."""
    skill_level = get_skill_level(worker, item)
    terms = [
        (worker.ingenuity, "Ingenuity"),
        (rules.untrained_skill, "untrained") if skill_level is None else (skill_level, item.skill),
    ]
    if item.difficulty:
        terms.append((-item.difficulty, "difficulty"))
    if list_missing_tools(party, item):
        terms.append((-rules.tool_penalty, "missing tools"))
    return terms


def is_risky(party: Party, item: Item) -> bool:
    """C6: return whether a failed repair damages `item`, for lack of tools."""
    return item.without_tools == "risky" and bool(list_missing_tools(party, item))


def is_success(total: int) -> bool:
    """C4: return whether a check's `total` passes."""
    return total >= 0


def compute_repair_effect(rules: Rules, total: int, risky: bool) -> int:
    """C4, C6: return the points that the reserve gains, which are negative for a risky failure."""
    if is_success(total):
        return rules.restore_base + total
    return total if risky else 0


def get_parts_ready_time(part_count: int, completion_times: Sequence[int], required_count: int) -> int:
    """G1: return the minute by which `required_count` parts are available. `completion_times` is sorted."""
    pending_count = required_count - max(part_count - len(completion_times), 0)
    return completion_times[pending_count - 1] if pending_count > 0 else 0


def remove_used_parts(completion_times: Sequence[int], start: int, used_count: int) -> tuple[int, ...]:
    """Return `completion_times` without the newest `used_count` parts ready by `start`.

    Taking the newest leaves the older ones for work that is entered later but starts earlier.
    """
    ready_count = sum(minute <= start for minute in completion_times)
    return (*completion_times[: max(ready_count - used_count, 0)], *completion_times[ready_count:])
