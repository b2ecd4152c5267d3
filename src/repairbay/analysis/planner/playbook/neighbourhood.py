"""The edits that local search makes to a rule set. Each iterates in reading order, so that results are reproducible."""

from collections.abc import Iterator
from random import Random

from repairbay.analysis.planner.playbook.demonstrations import Demonstrations
from repairbay.analysis.planner.playbook.rules import NO_BOUNDS, Rule, RuleSet, sort_rules

MAX_SCANNED_EXAMPLES = 500  # they are shuffled, so a prefix is a random sample


def iter_simplifications(rules: RuleSet, demonstrations: Demonstrations) -> Iterator[RuleSet]:
    """Yield `rules` without each rule, without each condition, and with each choice widened to its whole group."""
    for rule in sort_rules(rules):
        yield (others := rules - {rule})
        yield from (others | {_set_bounds(rule, {name: NO_BOUNDS[name]})} for name in rule.conditions)
        if len(rule.options) > 1:
            yield others | {rule._replace(options=demonstrations.groups[rule.options[0]])}


def merge_edits(rules: RuleSet, first: RuleSet, second: RuleSet) -> RuleSet:
    """Return the three-way merge of two edits of `rules`, or `first` if they conflict."""
    merged = first - (rules - second) | (second - rules)
    has_one_rank_each = len({(rule.section, rule.rank) for rule in merged}) == len({rule.section for rule in merged})
    return merged if rules - second <= first and has_one_rank_each else first


def sample_neighbour(rules: RuleSet, demonstrations: Demonstrations, rng: Random) -> RuleSet:
    """Return `rules` with one random edit. New rules and bounds imitate a random example of `demonstrations`."""
    ordered, example = sort_rules(rules), rng.choice(demonstrations.examples)
    edit = rng.choice(["insert", "insert", "insert", "bound", "bound", "option", "position", "rank", "delete"])
    rule = rng.choice(ordered) if ordered and edit != "insert" else None
    section = [other for other in ordered if other.section == (rule or example.option).section]
    rank, position = (
        _sample_key([other.rank for other in ordered], rng),
        _sample_key([other.position for other in section], rng),
    )
    if rule is None:
        options = demonstrations.groups[example.option] if rng.random() < 0.4 else (example.option,)
        bounds = list(demonstrations.compute_bounds(example, example).items())
        bounds = rng.sample(bounds, min(rng.choice([0, 1, 1, 2]), len(bounds)))
        return rules | {Rule(section[0].rank if section else rank, position, options, **dict(bounds))}
    others = rules - {rule}
    if edit == "rank":
        return rules.difference(section) | {other._replace(rank=rank) for other in section}
    if edit == "position":
        return others | {rule._replace(position=position)}
    if edit == "option":
        toggled = rng.choice(demonstrations.groups[rule.options[0]])
        options = tuple(option for option in rule.options if option is not toggled)
        if options == rule.options or rng.random() < 0.3:
            options = (toggled, *options) if rng.random() < 0.5 else (*options, toggled)
        return others | {rule._replace(options=options)} if options else others
    if edit == "bound":
        matches = [other for other in demonstrations.examples[:MAX_SCANNED_EXAMPLES] if other.option in rule.options]
        example = rng.choice(matches or [example])
        choices = [*demonstrations.compute_bounds(example, example).items()] if matches else []
        for name, value in rule.conditions.items():
            choices += (name, value + 1), (name, max(value - 1, 0)), (name, NO_BOUNDS[name])
        return others | {_set_bounds(rule, dict([rng.choice(choices)]))} if choices else rules
    return others


def _sample_key(keys: list[float], rng: Random) -> float:
    """Return a new sort key, in a uniformly chosen gap between `keys` or at either end."""
    edges = [min(keys, default=0) - 1, *sorted(set(keys)), max(keys, default=0) + 1]
    index = rng.randrange(len(edges) - 1)
    return rng.uniform(edges[index], edges[index + 1])


def _set_bounds(rule: Rule, bounds: dict[str, int]) -> Rule:
    return Rule(rule.rank, rule.position, rule.options, **(rule.conditions | bounds))
