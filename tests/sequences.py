"""Generates seeded command sequences for any game from the command declarations. Some commands are refused."""

from random import Random

import repairbay
from repairbay.core.commands import Move
from repairbay.core.dice import RandomDice
from repairbay.core.fields import get_fields
from repairbay.core.game import find_game
from repairbay.core.units import get_own_fields, get_unit_kinds, index_units_by_label

GAME_NAMES = ("hummel", "mecha", "lur-asko", "chronology")
FALLBACK_NAMES = ("Ash", "Birch", "Çedar", "O'Dell, Jr.", "standard", "lens", "Manual", "engine", "core")
MAX_ATTEMPTS = 20
VERB_WEIGHTS = {"travel": 3, "repair": 14, "damage": 5, "downtime": 3, "edit": 3, "remove": 0.3, "undo": 4, "redo": 2}


def load_sample(game, seed=0):
    """Return an in-memory campaign with the sample party of the game named `game`."""
    return repairbay.load(find_game(game).sample, seed=seed)


def generate_commands(campaign, seed, count):
    """Yield `count` (verb, arguments) pairs for `campaign.run`, each generated from the campaign's current state."""
    random = Random(seed)
    verbs = [verb for verb, command in campaign.commands.items() if issubclass(command, Move)] + ["undo", "redo"]
    weights = [VERB_WEIGHTS.get(verb) or (3 if campaign.commands[verb].group == "work" else 1) for verb in verbs]
    for _ in range(count):
        (verb,) = random.choices(verbs, weights)
        generator = _ArgumentGenerator(campaign, campaign.commands[verb], random)
        # Most random arguments are refused, so rejection sampling is needed to reach the deeper states of a game.
        for _ in range(random.choice((1, MAX_ATTEMPTS, MAX_ATTEMPTS))):
            arguments = generator.generate_arguments()
            if generator.is_allowed(arguments):
                break
        yield verb, arguments


def try_command(campaign, verb, arguments):
    """Return the command's entry, or None if it was rejected."""
    try:
        return campaign.run(verb, arguments)
    except repairbay.RepairbayError:
        return None


def play_random_commands(campaign, seed, count):
    """Run `count` generated commands, and return the entries of those that were accepted."""
    return [entry for command in generate_commands(campaign, seed, count) if (entry := try_command(campaign, *command))]


class _ArgumentGenerator:
    def __init__(self, campaign, command, random):
        self.campaign, self.state, self.command, self.random = campaign, campaign.state, command, random

    def generate_arguments(self):
        if self.command.verb == "redo":
            return {}
        if self.command.verb == "undo":
            entry_count = len(self.campaign.log(since=0).entries)
            if entry_count and self._draw_bernoulli(0.5):
                return {"entry": self.random.randint(max(entry_count - 8, 1), entry_count)}
            return {}
        fields = get_fields(self.command).values()
        arguments = self._generate_values(field for field in fields if not field.variadic and field.name != "dice")
        if any(field.variadic for field in fields):
            return arguments | self._generate_variadic_values(arguments)
        return arguments

    def is_allowed(self, arguments):
        if not issubclass(self.command, Move):
            return True
        try:
            move = self.command.from_arguments(arguments).resolve_references(self.state)
            move.play(self.state, RandomDice(self.random))
        except repairbay.RepairbayError:
            return False
        return True

    def _draw_bernoulli(self, probability):
        return self.random.random() < probability

    def _generate_values(self, fields):
        return {
            field.name: self._generate_value(field, field.descriptor)
            for field in fields
            if field.required
            or self._draw_bernoulli(0.6 if field.positional or field.name in ("by", "after") else 0.25)
        }

    def _generate_variadic_values(self, arguments):
        """Return values for the fields of the unit that `add`, `edit`, `adjust` or `loot` addresses."""
        if "kind" in arguments:
            kind = get_unit_kinds(type(self.state))[arguments["kind"]]
            parent_fields = [self.command.get_variadic_fields(type(self.state))[kind.parent]] if kind.parent else []
            return self._generate_values([*parent_fields, *get_own_fields(kind).values()])
        unit = index_units_by_label(self.state).get(arguments.get("name", "party"))
        field = unit and self.random.choice(list(get_own_fields(unit.kind).values()))
        return {field.name: self._generate_value(field, field.descriptor)} if field else {}

    def _generate_value(self, field, descriptor):
        if descriptor.key:
            return {self._generate_name(field, descriptor.key): self._generate_value(field, descriptor.item)}
        if descriptor.item:
            return [self._generate_value(field, descriptor.item) for _ in range(self.random.choice((1, 1, 2)))]
        if descriptor.is_boolean:
            return self._draw_bernoulli(0.7)
        if descriptor.is_duration:
            return self.random.choice((5, 20, 45, 60, 120, 240, 600))
        if descriptor.is_number:
            return self.random.choice((-2, 0, 0.5, 1, 1, 1, 2, 2, 3, 3, 5, 8, 20, 10**6))
        return self._generate_name(field, descriptor)

    def _generate_name(self, field, descriptor):
        unit_names = [unit.name for unit in index_units_by_label(self.state).values() if unit.kind.name == field.name]
        return self.random.choice(
            descriptor.choices or self.command.list_suggestions(field, self.state) or unit_names or FALLBACK_NAMES
        )
