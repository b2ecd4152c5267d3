"""Reads and writes a roster: a state as TOML or JSON."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
lazy import json
lazy import tomllib

lazy import tomli_w

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.game import find_game, list_installed_games
from repairbay.core.messages import Placeholder, Remedy
from repairbay.core.parsing import parse_record
from repairbay.core.records import to_builtins
from repairbay.core.state import State
from repairbay.core.text import escape_unprintable, listing, quote_value, slugify, to_text
from repairbay.core.timeline import Time
from repairbay.core.units import validate_references


def read_roster_file(path: Path) -> State:
    try:
        with path.open("rb") as file:
            return parse_roster(decode_roster(file.read(limits.MAX_ROSTER_BYTES + 1), path.name))
    except OSError as error:
        raise BadInput(f"{escape_unprintable(str(path))} cannot be read: {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(t"{escape_unprintable(str(path))}: {error.message}") from None


def decode_roster(content: bytes, file_name: str) -> object:
    """Decode `content` as JSON if `file_name` or its first character indicates that, and otherwise as TOML."""
    if len(content) > limits.MAX_ROSTER_BYTES:
        raise BadInput(f"A roster can be at most {limits.MAX_ROSTER_BYTES // 1_000_000} MB.")
    if content.startswith(b"SQLite format"):
        raise BadInput(t"It is a campaign, not a roster. To get its roster, use {Remedy('export')}.")
    if not content.strip():
        raise BadInput("It is empty.")
    is_json = file_name.lower().endswith(".json") or re.match(rb"(\xef\xbb\xbf)?\s*\{", content)
    # TOML is slow to parse, so an oversized roster is rejected first. No unit needs ten tables.
    if not is_json and content.count(b"\n[") > 10 * limits.MAX_UNITS:
        raise BadInput(f"It has far more units than the limit of {limits.MAX_UNITS:,}.")
    try:
        text = content.decode("utf-8-sig")
        return json.loads(text, object_pairs_hook=_reject_duplicate_keys) if is_json else tomllib.loads(text)
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise BadInput(
            t"Line {line_number} is not UTF-8 text. Save the roster again with the encoding UTF-8, "
            t"or make it with {Remedy('export', output=Placeholder('FILE'))}."
        ) from None
    except RecursionError:
        raise BadInput("It is nested too deeply to be a roster.") from None
    except ValueError as error:
        problem = f"It is not valid {'JSON' if is_json else 'TOML'}: {escape_unprintable(str(error))}."
        raise BadInput(f"{problem} {_describe_syntax_error(error)}".rstrip()) from None


def _describe_syntax_error(error: ValueError) -> str:
    """Return a hint about the line at which `error` occurred, or "" if it has no position."""
    if not isinstance(error, json.JSONDecodeError | tomllib.TOMLDecodeError):
        return ""
    text, position = error.doc, error.pos
    if text[position : position + 1] in ("}", "]") and text[:position].rstrip().endswith(","):
        return "Remove the comma after the last entry before it."
    line = text.split("\n")[error.lineno - 1].removesuffix("\r")
    # Word processors substitute these, and they look like the ASCII characters.
    if re.search("[\u201c\u201d\u2018\xa0\u2212]", line):
        return f"The line {quote_value(line)} has a curly quote, no-break space or long minus. Type the plain one."
    return f"The line reads {quote_value(line)}." if line.strip() else ""


def _reject_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    items = {}
    for key, value in pairs:
        if key in items:
            raise BadInput(f"{quote_value(key)} is given twice.")
        items[key] = value
    return items


def parse_roster(roster: object) -> State:
    """Build and validate the state of the game that the decoded `roster` names."""
    fields = roster if isinstance(roster, Mapping) else {}
    game_key = next((key for key in fields if slugify(to_text(key)) == "game"), None)
    if game_key is None:
        game_names = listing(sorted(list_installed_games()), "or")
        raise BadInput(f'A roster starts by naming its game, as in game = "…": {game_names}.')
    game = find_game(to_text(fields[game_key]))
    state: State = validate_references(parse_record(game.state, {**fields, game_key: game.name}))
    return state


def to_roster(state: State) -> dict[str, Any]:
    """Return `state` as plain data, omitting absent values and an unused timeline."""
    roster: dict[str, Any] = _omit_none(to_builtins(state))
    # The units are what people edit, so the settings and the timeline move to the end.
    roster["rules"], time = roster.pop("rules"), roster.pop("time")
    if state.time != Time():
        roster["time"] = {name: value for name, value in time.items() if value != {}}
    return roster


def _omit_none(value: Any) -> Any:
    """Remove None entries recursively. TOML has no null, and an omitted optional field is parsed as None."""
    if isinstance(value, dict):
        return {key: _omit_none(item) for key, item in value.items() if item is not None}
    return value


def serialize_roster(state: State, file_format: str) -> str:
    """Return `state` as text in `file_format`, which is "json" or "toml"."""
    roster = to_roster(state)
    return json.dumps(roster, indent=2, ensure_ascii=False) + "\n" if file_format == "json" else tomli_w.dumps(roster)
