"""The result of `plan` with `playbook`. The fields are JSON fields."""

from msgspec import Struct


class PlaybookTask(Struct, frozen=True):
    job: str  # the name of a `Track`
    says: str  # `Task.says`
    max_points: int | None  # the size of an order, for a task that comes in several sizes


class PlaybookRule(Struct, frozen=True, kw_only=True):
    """One rule of a decision list. Bounds are inclusive, and None is no bound. `text` states the other fields."""

    text: str
    tasks: tuple[PlaybookTask, ...]  # the available one with the largest deficit is selected, and the first of equals
    min_missing: int | None  # of the task's job, in points
    max_missing: int | None
    first_round: int | None  # one-based
    last_round: int | None
    max_jobs: int | None  # the number of unfinished jobs
    max_stock: int | None  # of the resource that the task produces


class PlaybookSection(Struct, frozen=True):
    name: str  # a worker; "Orders", whose rules repeat while they apply; or a job whose tasks take no worker
    rules: tuple[PlaybookRule, ...]


class Playbook(Struct, frozen=True, kw_only=True):
    """Decision lists in reading order, and their results in `runs` episodes that had no part in selecting them."""

    chance: float
    margin: float  # the half-width of the 95% confidence interval of `chance`
    mean_restored: float  # in points
    uses: dict[str, float]  # the mean usage, by resource; the cost includes purchases
    runs: int
    instructions: tuple[str, ...]  # how to read `sections`
    rounds: tuple[str, ...]  # a label for each period; empty if there are very many
    sections: tuple[PlaybookSection, ...]
    warnings: tuple[str, ...] = ()  # work that the campaign refuses now, or a `chance` below the query's threshold
