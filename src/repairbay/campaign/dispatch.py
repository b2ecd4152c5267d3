"""The one dispatch from a command to the code that executes it, for every interface."""

from collections.abc import Callable
from copy import replace
from typing import Any

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core.commands import Command, Move
from repairbay.core.dice import RecordingDice
from repairbay.core.planning import Auto
from repairbay.core.questions import AskOdds, Query, get_medium
from repairbay.core.state import State
from repairbay.storage.atomic_file import require_portable_name
lazy from repairbay.analysis.queries import answer_query, record_auto_run
lazy from repairbay.campaign.campaign import Campaign
lazy from repairbay.render.charts.image import save_chart


def analyze_query(query: Query[Any, Any], state: State, create_dice: Callable[[], RecordingDice]) -> Any:
    """Return the `Odds` or `Plan` for `query`, or for `auto` a `RecordedRun` with dice from `create_dice`."""
    return record_auto_run(query, state, create_dice) if isinstance(query, Auto) else answer_query(query, state)


class CommandDispatcher:
    """Executes a command on `campaign` for the author `given_by`, in two steps that a subclass can wrap.

    `run_analysis` is slow, so it holds no transaction. `execute` reads or writes the campaign.
    """

    def __init__(self, campaign: Campaign, given_by: str) -> None:
        self.campaign = campaign
        self.given_by = given_by

    def dispatch_command(self, command: Command) -> Any:
        """Return the result of `command`, rendered as a post if the command selects a medium."""
        if medium := get_medium(command):
            changes: dict[str, Any] = {"format": None}  # `Command` itself declares no such field
            result = self.dispatch_command(replace(command, **changes))
            return self.campaign.format_post(result, medium)
        return self.execute(command, self.run_analysis(command) if isinstance(command, Query) else None)

    def run_analysis(self, query: Query[Any, Any]) -> Any:
        if isinstance(query, AskOdds) and query.plot:
            require_portable_name(query.plot)
        return analyze_query(query, self.campaign.state, self.campaign.executor.create_dice)

    def execute(self, command: Command, analysis_result: Any) -> Any:
        """Return the result of `command`. `analysis_result` is None unless the command is a query."""
        match command:
            case Move():
                return self.campaign.executor.execute_move(command, self.given_by)
            case CampaignCommand():
                return command.execute(self.campaign, self.given_by)
            case Auto():
                return self.campaign.executor.commit_run(command, analysis_result, self.given_by)
            case AskOdds(plot=str(plot_path)):
                save_chart(analysis_result, plot_path)
                return analysis_result
            case Query():
                return analysis_result
        raise TypeError(f"{type(command).__name__} must derive from Move, Query or CampaignCommand.")
