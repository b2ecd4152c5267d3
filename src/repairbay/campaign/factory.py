"""The factory functions of the Python API, which return a `Campaign`."""

import os
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any, overload

from repairbay.campaign.campaign import Campaign
from repairbay.core.errors import BadInput
from repairbay.core.game import find_game, list_installed_games
from repairbay.core.messages import OptionRef, Remedy
from repairbay.core.state import State
from repairbay.core.text import escape_unprintable, listing
from repairbay.formats.roster import parse_roster, read_roster_file
from repairbay.storage.atomic_file import SUFFIX as SUFFIX
from repairbay.storage.atomic_file import FilePath, add_default_suffix, write_new_file
from repairbay.storage.database import FORMAT_VERSION, Database
from repairbay.storage.ledger import Ledger
lazy from repairbay.storage.migrations import migrate_campaign

RosterSource = FilePath | Mapping[str, Any]


@overload
def load(roster: RosterSource, *, seed: int | None = None) -> Campaign: ...
@overload
def load[T](roster: RosterSource, of: type[T], *, seed: int | None = None) -> T: ...
def load(roster: RosterSource, of: type[Any] | None = None, *, seed: int | None = None) -> Any:
    """Return an in-memory campaign from `roster`, which is a file's path or the equivalent dict.

    `of` is a game's campaign class, which gives editors that game's signatures. `seed` makes the dice repeatable.
    """
    return _require_game(_create_in_memory(_load_roster(roster), seed), of)


@overload
def open(path: FilePath, *, seed: int | None = None) -> Campaign: ...
@overload
def open[T](path: FilePath, of: type[T], *, seed: int | None = None) -> T: ...
def open(path: FilePath, of: type[Any] | None = None, *, seed: int | None = None) -> Any:
    """Open the campaign file at `path`, and migrate it if its format is older. Each command is saved at once."""
    path = Path(path) if os.path.isfile(path) else add_default_suffix(path)  # noqa: PTH113 (Path.is_file can raise)
    if not os.path.isfile(path):  # noqa: PTH113
        raise BadInput(t"There is no campaign file {escape_unprintable(str(path))}. Start one with {Remedy('new')}.")
    database = Database(path)
    try:
        database.require_campaign()
        with database.transaction():
            campaign = _require_game(Campaign(Ledger(database), _create_rng(seed)), of)
            is_outdated = database.get_format_version() < FORMAT_VERSION
        if is_outdated:
            migrate_campaign(database, campaign.game.state)
        return campaign
    except BaseException:
        database.close()
        raise


def new(
    path: FilePath,
    roster: RosterSource | None = None,
    *,
    game: str | None = None,
    sample: bool = False,
    seed: int | None = None,
) -> Campaign:
    """Create and open a campaign file at `path`, which must not exist.

    The initial state is `roster`, or else an empty party of `game`, or its sample party if `sample`.
    """
    if not os.path.basename(path).strip(". "):  # noqa: PTH119 (Path drops a final slash)
        raise BadInput(t"Give the campaign's file a name, as in {Remedy('new', 'evening')}.")
    state, path = _build_initial_state(roster, game, sample), add_default_suffix(path)
    with _create_in_memory(state, None) as in_memory_campaign:
        write_new_file(path, in_memory_campaign.database.connection.serialize())
    return open(path, seed=seed)


def _build_initial_state(roster: RosterSource | None, game: str | None, sample: bool) -> State:
    if roster is not None and not sample:
        state = _load_roster(roster)
        if game and find_game(game).name != state.game:
            raise BadInput(f"That roster is for {state.game}. Leave out the game.")
        return state
    if roster is not None or game is None:
        raise BadInput(
            t"Give either a roster ({OptionRef('from')}) or a game ({OptionRef('game')}, with "
            t"{OptionRef('sample')} for its sample party). The games are {listing(sorted(list_installed_games()))}."
        )
    return _load_roster(find_game(game).sample if sample else {"game": game})


def _load_roster(roster: RosterSource) -> State:
    return parse_roster(roster) if isinstance(roster, Mapping) else read_roster_file(Path(roster))


def _create_rng(seed: int | None) -> Random | None:
    return None if seed is None else Random(seed)


def _create_in_memory(state: State, seed: int | None) -> Campaign:
    database = Database(None)
    with database.transaction(writing=True):
        return Campaign(Ledger.create(database, state), _create_rng(seed))


def _require_game(campaign: Campaign, of: type[Any] | None) -> Campaign:
    if of and of.game_name != campaign.game.name:
        raise BadInput(f"That is a {campaign.game.name} campaign, not a {of.game_name} one.")
    return campaign
