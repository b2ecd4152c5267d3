"""Parties of the size met in ordinary play, and helpers that build their MDPs."""

from sequences import load_sample

import repairbay
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.core.planning import Brief

TYPICAL_LIMITS = {
    "hummel": {"within": 150},
    "mecha": {"checks": 3},
    "lur-asko": {"within": 720},
    "chronology": {"within": 300},
}


def load_hummel_party(damage=(3, 5, 4), ost=(5,), spares=2, seed=0, **rules):
    roster = {
        f"T{index}": {
            "max_dt": 9 + 2 * index,
            "dt": 9 + 2 * index - points,
            "max_ost": 12,
            "ost": 12 - (ost[index] if index < len(ost) else 0),
            "mechanicon": 1 + index % 4,
            "dexterity": 1 + index % 2,
            "mentality": 2,
            "buffer": 1,
        }
        for index, points in enumerate(damage)
    }
    lots = {"Cogs": {"count": spares, "fits": list(roster)}}
    return repairbay.load({"game": "hummel", "rules": rules, "tank": roster, "spares": lots}, seed=seed)


def load_lur_asko_party(seed=0, **party):
    """Return four characters and three targets, of which one is bound to its owner and one is a worker's body."""
    characters = {"Ilse": (9, 1), "Corvin": (7, 2), "Dov": (8, 1), "Edda": (11, 0)}
    roster = {
        "game": "lur-asko",
        "party": {"coins": 110, "vehicle_materials": 180, "tech_materials": 32, **party},
        "character": {name: {"tn": tn, "competence": competence} for name, (tn, competence) in characters.items()},
        "vehicle": {"Skiff": {"factor": 10, "damage": 24, "failures": {"engine": 1, "control": 1}}},
        "tech": {
            "Warden": {"factor": 6, "pounds_per_point": 1.5, "damage": 13, "injuries": {"core": 2}, "owner": "Corvin"},
            "Shell": {"factor": 5, "pounds_per_point": 1, "damage": 4, "body_of": "Dov"},
        },
    }
    return repairbay.load(roster, seed=seed)


def load_typical_party(game, seed=0):
    loaders = {"hummel": load_hummel_party, "lur-asko": load_lur_asko_party}
    return loaders[game](seed=seed) if game in loaders else load_sample(game, seed)


def load_party_in_downtime(game, seed=0):
    """Return the typical party, in a downtime short enough that success is uncertain."""
    campaign, limit = load_typical_party(game, seed), TYPICAL_LIMITS[game]
    campaign.run("downtime", {"duration": limit.get("within"), "attempts": limit.get("checks")})
    return campaign


def load_tanks_from_rows(fields, rows, spares):
    """Return a Hummel party. `rows` maps each tank's name to its values for `fields`."""
    roster = {"game": "hummel", "tank": {name: dict(zip(fields, row, strict=True)) for name, row in rows.items()}}
    return repairbay.load(roster | {"spares": {"Wheels": {"count": spares, "fits": list(rows)}}})


def build_mdp(campaign, **options):
    query = campaign.commands["plan"].from_arguments(options)
    return FactoredMdp(Brief(query).build_workshop(query.apply_limit(campaign.state)))
