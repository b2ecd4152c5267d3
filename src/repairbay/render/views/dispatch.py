"""Selects the view for a result by its type."""

from collections.abc import Callable
from typing import Any

from repairbay.core.game import Game
from repairbay.core.odds_results import Odds
from repairbay.core.plan_results import Plan, Run
from repairbay.core.results import BackupResult, Entry, IntegrityCheckResult, Log, Settings
from repairbay.core.state import State
from repairbay.render.document import Document
from repairbay.render.views.entries import build_entry_document, build_log_document
from repairbay.render.views.maintenance import build_backup_document, build_integrity_document
from repairbay.render.views.odds import build_odds_document
from repairbay.render.views.plans import build_plan_document, build_run_document
from repairbay.render.views.settings import build_settings_document
from repairbay.render.views.status import build_status_document

VIEWS: dict[type, Callable[[Game[Any], Any], Document]] = {
    State: build_status_document,
    Entry: build_entry_document,
    Odds: build_odds_document,
    Plan: build_plan_document,
    Run: build_run_document,
    Log: build_log_document,
    Settings: build_settings_document,
    BackupResult: build_backup_document,
    IntegrityCheckResult: build_integrity_document,
}


def build_document(game: Game[Any], result: object) -> Document:
    return next(view(game, result) for result_type, view in VIEWS.items() if isinstance(result, result_type))
