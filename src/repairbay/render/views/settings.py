"""The view of a campaign's settings."""

from typing import Any

from repairbay.core.board import Note
from repairbay.core.fields import get_fields
from repairbay.core.game import Game
from repairbay.core.messages import FieldRef, Message
from repairbay.core.results import Settings
from repairbay.core.state import State
from repairbay.core.text import listing
from repairbay.render.document import Cell, Document, Grid, Line, build_command_note
from repairbay.render.views.changes import format_value

SOURCE_LABELS = {"page": "printed", "game": "printed elsewhere", "ruling": "our ruling"}


def build_settings_document(game: Game[Any], settings: Settings) -> Document:
    state_type: type[State] = game.state
    rules_type = get_fields(state_type)["rules"].descriptor.struct_type
    assert rules_type
    fields = get_fields(rules_type)
    rows: list[list[Cell]] = [[[Note(title, "strong")] for title in ("Setting", "Value", "Source", "Rule", "Meaning")]]
    for name, setting in settings.settings.items():
        description = setting.help + (f" Choose {listing(setting.choices, 'or')}." if setting.choices else "")
        source = Note(SOURCE_LABELS[setting.source], "warning" if setting.source == "ruling" else "plain")
        if setting.value != setting.default:
            description += f" Default: {format_value(setting.default, fields[name])} ({source.text})."
            source = Note("house rule", "good")
        value = Note(format_value(setting.value, fields[name]), "strong")
        rows.append(
            [
                [Note(Message(FieldRef(name)))],
                [value],
                [source],
                [Note(setting.rule, "quiet")],
                [Note(description, "quiet")],
            ]
        )
    return [
        Grid(rows, subject_column=0),
        Line(),
        Line([Note("To change one: "), build_command_note(["rules", "SETTING", "VALUE"])]),
    ]
