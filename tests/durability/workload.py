"""A command sequence for each game that exercises every kind of write."""

from copy import replace

import repairbay

SHEETS = {
    "hummel": "kind,name,max_dt,max_ost\ntank,Luchs,10,9\ntank,Çedar,11,8\n",
    "mecha": "kind,name,mechanics\ncharacter,Ash,2\ncharacter,Çedar,3\n",
    "lur-asko": "kind,name,tn\ncharacter,Ash,9\ncharacter,Çedar,8\n",
    "chronology": "kind,name,ingenuity\ncharacter,Ash,1\ncharacter,Çedar,0\n",
}
REPAIRS = {
    "hummel": {"tank": "Grille", "by": "Bison"},
    "mecha": {"machine": "Petrel"},
    "lur-asko": {"target": "Skiff", "by": "Ilse"},
    "chronology": {"item": "Crawler", "attribute": "speed", "by": "Noor"},
}
ADJUSTMENTS = {
    "hummel": {"name": "Grille", "buffer": 1},
    "mecha": {"name": "Halberd", "attempts": 1},
    "lur-asko": {"name": "party", "coins": 1},
    "chronology": {"name": "party", "resources": 1},
}


def build_workload(game, directory):
    """Return (verb, arguments) pairs for the sample party of `game`, and save their import sheet in `directory`."""
    sheet = directory / f"{game}.csv"
    sheet.write_text(SHEETS[game], encoding="utf-8")
    repair, adjust, has_clock = ("repair", REPAIRS[game]), ("adjust", ADJUSTMENTS[game]), game != "mecha"
    return [
        adjust,
        adjust,
        ("undo", {"entry": 1}),
        repair,
        ("undo", {}),
        ("redo", {}),
        *([("battle", {"after": "5m"}), ("downtime", {})] if has_clock else []),
        ("auto", {"within": "8h"} if has_clock else {"checks": 2}),
        ("import", {"file": str(sheet)}),
        adjust,
        ("undo", {}),
    ]


def get_contents(campaign):
    """Return the state and the log, without wall-clock timestamps."""
    return campaign.state, [replace(entry, entered="") for entry in campaign.log(since=0).entries]


def read_checked_contents(path):
    """Return `get_contents` of the file at `path`, which must pass `check`."""
    with repairbay.open(path) as campaign:
        campaign.check()
        return get_contents(campaign)
