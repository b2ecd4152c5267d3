"""Arguments and text that several Hummel Quest moves share."""

from typing import Annotated

from repairbay.core.commands import Outcome
from repairbay.core.fields import Name, about
from repairbay.core.text import format_number, format_sum
from repairbay.games.hummel.rules import CheckResult
from repairbay.games.hummel.state import HummelState

TankName = Annotated[Name, about("The tank.", form_help="", positional=True, refers=("tank",))]


HummelOutcome = Outcome[HummelState]


def format_tn_working(tn: int, *terms: tuple[int, str]) -> str:
    """Return the line of working that sums `terms`, each a value and a label, and shows any clamping to `tn`."""
    total = sum(value for value, _ in terms)
    return f"TN: {format_sum(*terms)} = {format_number(total)}" + (f", held to {tn}" if tn != total else "")


def describe_botch_or_triumph(result: CheckResult) -> str:
    return " A botch: two or more 1s." if result.botch else " A triumph: two or more 10s." if result.triumph else ""
