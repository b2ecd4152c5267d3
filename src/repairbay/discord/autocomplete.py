"""Autocomplete choices for a partly typed option."""

from repairbay.campaign.campaign import Campaign
from repairbay.campaign.commands.log import Redo, Undo
from repairbay.core.commands import Command
from repairbay.core.fields import Field
from repairbay.core.results import Entry
from repairbay.core.text import find_name, normalize_name
from repairbay.discord import limits
from repairbay.discord.slash_commands import split_names

LabelsByValue = dict[str, str]
MAX_SEARCHED_ENTRIES = 200  # trades the reach of a search against the ledger reads per keystroke


def suggest_entries(campaign: Campaign, command_type: type[Command], partial_text: str) -> LabelsByValue:
    """Return the entries whose number starts with `partial_text` or whose label contains it, newest first."""
    entries = reversed(_list_candidate_entries(campaign, command_type))
    labels = {str(entry.number): f"#{entry.number} {entry.headline}" for entry in entries}
    query = partial_text.strip().removeprefix("#")
    if query.isdecimal():
        matches = {number: label for number, label in labels.items() if number.startswith(query)}
    else:
        matches = {number: label for number, label in labels.items() if normalize_name(query) in normalize_name(label)}
    return _apply_limits(matches)


def _list_candidate_entries(campaign: Campaign, command_type: type[Command]) -> list[Entry]:
    """Return the recent entries: for `undo` only the active ones, and for `redo` only the next to be restored."""
    ledger = campaign.ledger
    with campaign.database.transaction():
        if command_type is Redo:
            undo_number = ledger.find_latest_number("redoable")
            return [ledger.get_entry(max(ledger.get_entry(undo_number).takes_back))] if undo_number else []
        last_number = ledger.get_last_number()
        first_number = max(last_number - MAX_SEARCHED_ENTRIES, 0) + 1
        entries = list(ledger.list_entries(first_number, last_number))
        if command_type is not Undo:
            return entries
        active_numbers = set(ledger.list_active_numbers(first_number, last_number))
        return [entry for entry in entries if entry.number in active_numbers]


def suggest_names(known_names: list[str], field: Field, partial_text: str) -> LabelsByValue:
    """Return the `known_names` that contain `partial_text`, prefix matches first. A list completes its last item."""
    selected_names: list[str] = []
    if field.descriptor.is_list:
        selected_names = split_names(partial_text, known_names)
        partial_text = selected_names.pop() if selected_names and not partial_text.rstrip().endswith(",") else ""
        selected_names = [find_name(name, known_names) or name for name in selected_names]
    query = normalize_name(partial_text)
    matches = [name for name in known_names if query in normalize_name(name) and name not in selected_names]
    matches.sort(key=lambda name: not normalize_name(name).startswith(query))
    values = [", ".join([*selected_names, name]) for name in matches]
    return _apply_limits({value: value for value in values})


def _apply_limits(labels: LabelsByValue) -> LabelsByValue:
    """Truncate the labels and the list. An overlong value is dropped, since truncation would change its meaning."""
    values = [value for value in labels if limits.measure_length(value) <= limits.MAX_DESCRIPTION_LENGTH]
    return {value: limits.truncate_description(labels[value]) for value in values[: limits.MAX_CHOICES]}
