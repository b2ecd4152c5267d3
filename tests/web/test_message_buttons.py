"""Every button in a message opens a form that saves. These tests see only the served HTML."""

from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from sequences import load_sample
from web.clients import serve_campaign
from web.html_forms import (
    fill_form,
    find_buttons,
    find_by_class,
    get_blocking_errors,
    get_text,
    is_result,
    parse_page,
    submit_form,
)

import repairbay
from repairbay.core.units import iter_units

NAME_FORMATS = ("{}", 'Old {}\'s "Mk 2"')


class RefusalCase(NamedTuple):
    """After `setup`, the form of `command` is refused, and each of `remedies` is offered.

    `remedies` maps a button's first word to the values that the user must still enter in its form. Those in
    `partial` only prepare for the command; after any other, `command` must save.
    """

    game: str
    setup: list[str]
    command: str
    remedies: dict[str, dict[str, str]]
    partial: tuple[str, ...] = ()


HALBERD_REPAIR = "repair?machine=Halberd"
SKIFF_REPAIR = "repair?target=Skiff&by=Corvin"
CRAWLER_REPAIR = "repair?item=Crawler&attribute=speed&by=Noor"
REFUSAL_CASES = {
    "battle": RefusalCase("hummel", ["battle"], "repair?tank=Grille", {"downtime": {}}),
    "second battle": RefusalCase("hummel", ["battle"], "battle", {"downtime": {}}),
    "deadline": RefusalCase("hummel", ["downtime 10m"], "repair?tank=Grille&by=Bison", {"extend": {}}),
    "no deadline": RefusalCase("hummel", [], "extend?duration=1h", {"downtime": {}}),
    "no spare": RefusalCase("hummel", ["edit Roadwheels --count 0"], "repair?tank=Grille&spare=true", {"loot": {}}),
    "no dice": RefusalCase(
        "hummel", ["edit Bison --mentality 0 --buffer 0"], "unwind?tank=Bison", {"sleep": {}}, ("sleep",)
    ),
    "name taken": RefusalCase(
        "hummel", [], "add?kind=tank&name=Bison&max_dt=5&max_ost=5", {"edit": {"buffer": "3"}}, ("edit",)
    ),
    "pilot": RefusalCase("mecha", [], "remove?name=Juno", {"edit": {"pilot": "Wren"}, "remove": {}}),
    "parts in the field": RefusalCase("mecha", [], f"{HALBERD_REPAIR}&restore_parts=true", {"dock": {}}),
    "head": RefusalCase(
        "mecha",
        ["damage Halberd 1 --lose head", "edit Gripper --part head"],
        f"{HALBERD_REPAIR}&salvage=Gripper",
        {"setting": {}},
    ),
    "repair in battle": RefusalCase(
        "mecha", ["battle"], HALBERD_REPAIR, {"dock": {"escape": "passed"}, "downtime": {}}
    ),
    "no attempts": RefusalCase(
        "mecha", ["edit Halberd --attempts 0"], HALBERD_REPAIR, {"downtime": {}, "edit": {"attempts": "1"}}
    ),
    "no transport": RefusalCase("mecha", ["edit party --transport false"], "dock?machine=Halberd", {"edit": {}}),
    "resupply in battle": RefusalCase("mecha", ["battle"], "resupply?machine=Halberd", {"dock": {"escape": "passed"}}),
    "no depot": RefusalCase("mecha", [], "resupply?machine=Halberd", {"dock": {}, "edit": {}}),
    "no ammunition": RefusalCase(
        "mecha",
        ["dock Halberd", "edit Halberd/Cannon --ammo 0"],
        "fire?machine=Halberd&weapon=Cannon",
        {"resupply": {}},
    ),
    "shop in the field": RefusalCase("lur-asko", [], "shop?target=Skiff", {"travel": {}}),
    "active tech": RefusalCase("lur-asko", ["travel city"], "shop?target=Warden", {"edit": {}}),
    "no competence": RefusalCase("lur-asko", ["travel city"], "repair?target=Skiff&by=Dov", {"shop": {}}, ("shop",)),
    "dismembered": RefusalCase(
        "lur-asko",
        ["damage Warden 24 --type hand_arm", "edit Warden --deactivated true"],
        "repair?target=Warden&by=Ilse",
        {"travel": {}},
    ),
    "no materials": RefusalCase(
        "lur-asko",
        ["travel city", "edit party --vehicle-materials 0"],
        SKIFF_REPAIR,
        {"buy": {}},
    ),
    "shop without materials": RefusalCase(
        "lur-asko", ["travel city", "edit party --vehicle-materials 0"], "shop?target=Skiff", {"buy": {}}
    ),
    "paused repair": RefusalCase(
        "lur-asko",
        ["travel city", "restore Skiff 19", "edit Skiff --progress 1h"],
        "shop?target=Skiff",
        {"repair": {"by": "Corvin"}},
        ("repair",),
    ),
    "damage without degrees": RefusalCase(
        "lur-asko",
        [],
        "edit?name=Skiff&damage=40",
        {"damage": {"target": "Skiff", "points": "2"}, "restore": {"target": "Skiff", "points": "2"}},
        ("damage", "restore"),
    ),
    "negative loot": RefusalCase("lur-asko", [], "loot?coins=-5", {"adjust": {"coins": "-5"}}, ("adjust",)),
    "destroyed weapon": RefusalCase(
        "mecha", ["dock Halberd"], "fire?machine=Halberd&weapon=Lance", {"resupply": {}}, ("resupply",)
    ),
    "no parts": RefusalCase("chronology", ["edit party --parts standard=0"], CRAWLER_REPAIR, {"fabricate": {}}),
    "chronology deadline": RefusalCase("chronology", ["downtime 1m"], CRAWLER_REPAIR, {"extend": {}}),
}


def rename_units(campaign, name_format):
    """Rename every top-level unit, and return a map from each old name to the new one."""
    names = {unit.name: name_format.format(unit.name) for unit in iter_units(campaign.state) if not unit.kind.parent}
    for old_name, new_name in names.items():
        if new_name != old_name:
            campaign.rename(old_name, new_name)
    return names


def build_url(command, names):
    verb, _, query = command.partition("?")
    pairs = [pair.split("=") for pair in query.split("&") if pair]
    return f"/do/{verb}?{urlencode([(key, names.get(value, value)) for key, value in pairs])}"


def open_form(client, url):
    return parse_page(client.get(url))


def save_form(client, form):
    assert not get_blocking_errors(form)
    result = submit_form(client, form)
    assert is_result(result), get_blocking_errors(result)
    return result


@pytest.mark.parametrize("name_format", NAME_FORMATS, ids=("plain", "quoted"))
@pytest.mark.parametrize("case", REFUSAL_CASES.values(), ids=REFUSAL_CASES)
def test_each_remedy_of_a_refusal_saves(case, name_format, run_cli, working_directory):
    run_cli(f"new table --game {case.game} --sample")
    for line in case.setup:
        assert run_cli(line).exit_status == 0, line
    campaign = repairbay.open(working_directory / "table.repairbay")
    names = rename_units(campaign, name_format)
    url = build_url(case.command, names)
    with serve_campaign(campaign) as connect:
        client = connect()
        refused = open_form(client, url)
        buttons = find_buttons(refused.find(".//*[@id='preview']"))
        urls = {label.split()[0].lower(): target for label, target in buttons.items()}
        assert urls.keys() == case.remedies.keys(), get_blocking_errors(refused)
        for word, values in case.remedies.items():
            entered = {key: names.get(value, value) for key, value in values.items()}
            form = open_form(client, urls[word])
            # Until the user has entered `values`, the form may ask for them, but must not report an error.
            assert not find_by_class(form.find(".//*[@id='preview']"), "error"), get_blocking_errors(form)
            save_form(client, fill_form(client, form, entered))
            if word not in case.partial:
                save_form(client, open_form(client, url))
                campaign.undo()
            campaign.undo()


@pytest.mark.parametrize("name_format", NAME_FORMATS, ids=("plain", "quoted"))
@pytest.mark.parametrize(
    ("game", "command", "dice"),
    [
        ("hummel", "repair?tank=Grille&by=Bison", [10, 10, 10, 10]),
        ("hummel", "repair?tank=Grille&by=Grille", [1, 1]),
        ("hummel", "unwind?tank=Bison", [9, 2, 2, 2]),
        ("mecha", f"{HALBERD_REPAIR}&assist=Wren", [20, 5]),
        ("mecha", f"{HALBERD_REPAIR}&salvage=Gripper", [1, 1]),
        ("lur-asko", SKIFF_REPAIR, [12]),
        ("lur-asko", f"{SKIFF_REPAIR}&by=Ilse", [8]),
        ("chronology", CRAWLER_REPAIR, [3, 3, 3, 3]),
    ],
)
def test_each_button_of_a_result_saves(game, command, dice, name_format):
    campaign = load_sample(game)
    url = build_url(command, rename_units(campaign, name_format))
    with serve_campaign(campaign) as connect:
        client = connect()
        buttons = find_buttons(submit_form(client, open_form(client, url), {"_dice": "real", "dice": dice}))
        assert "Again" in buttons
        for label, target in buttons.items():
            if not label.startswith("Undo"):
                save_form(
                    client, fill_form(client, open_form(client, target), {"_dice": "ours"} if label == "Again" else {})
                )
                campaign.undo()


@pytest.mark.parametrize("has_another_limb", [False, True])
def test_again_is_not_offered_for_a_limb_that_is_now_attached(has_another_limb):
    campaign = load_sample("mecha")
    if has_another_limb:
        campaign.loot("Talon", "left_leg")
    with serve_campaign(campaign) as connect:
        client = connect()
        form = open_form(client, f"/do/{HALBERD_REPAIR}&salvage=Gripper")
        result = submit_form(client, form, {"_dice": "real", "dice": [20, 10]})
    assert "attaches Gripper" in get_text(result)
    assert "Again" not in find_buttons(result)


@pytest.mark.parametrize(("seat", "expected"), [("GM", True), ("Juno", False)])
def test_again_after_the_last_attempt_needs_a_seat_that_can_grant_more(seat, expected):
    campaign = load_sample("mecha")
    campaign.edit("Halberd", attempts=1)
    with serve_campaign(campaign, shared=True) as connect:
        client = connect(seat)
        assert ("Again" in find_buttons(save_form(client, open_form(client, f"/do/{HALBERD_REPAIR}")))) == expected


@pytest.mark.parametrize("name_format", NAME_FORMATS, ids=("plain", "quoted"))
@pytest.mark.parametrize(
    ("game", "query"),
    [
        ("hummel", "odds?tank=Grille"),
        ("mecha", "odds?machine=Halberd"),
        ("mecha", "odds?machine=Halberd&restore_parts=true"),
        ("lur-asko", "odds?target=Skiff"),
        ("lur-asko", "odds?target=Skiff&shop=true"),
        ("lur-asko", "odds?target=Warden"),
        ("chronology", "odds?item=Crawler&attribute=speed"),
    ],
)
def test_each_button_of_the_odds_saves(game, query, name_format):
    campaign = load_sample(game)
    url = build_url(query, rename_units(campaign, name_format)).replace("/do/odds", "/odds/answer")
    with serve_campaign(campaign) as connect:
        client = connect()
        buttons = find_buttons(open_form(client, url))
        assert buttons
        for target in set(buttons.values()):
            save_form(client, open_form(client, target))
            campaign.undo()


@pytest.mark.parametrize(
    ("game", "setup", "query"), [("hummel", {"duration": "30m"}, "within=1h"), ("mecha", {"attempts": 1}, "checks=4")]
)
def test_button_that_grants_a_plan_its_limit_saves(game, setup, query):
    campaign = load_sample(game)
    campaign.downtime(**setup)
    with serve_campaign(campaign) as connect:
        client = connect()
        links = find_by_class(open_form(client, f"/plan/answer?{query}"), "command-link")
        assert links
        for button in links:
            save_form(client, open_form(client, button.get("data-dialog-url")))
            campaign.undo()


def test_ambush_that_a_refused_deadline_suggests_asks_for_its_time(hummel_campaign):
    hummel_campaign.downtime("4h")
    hummel_campaign.sleep("Bison")
    with serve_campaign(hummel_campaign) as connect:
        client = connect()
        refused = open_form(client, "/do/extend?duration=1h&sooner=true")
        (target,) = find_buttons(refused).values()
        save_form(client, fill_form(client, open_form(client, target), {"after": ["1", "0"]}))
        assert (hummel_campaign.state.time.battle, hummel_campaign.state.time.clock) == (True, 60)


def test_adjust_is_offered_only_for_a_unit_that_has_a_number_or_a_list():
    with serve_campaign(load_sample("mecha")) as connect:
        urls = {button.get("data-dialog-url") for button in open_form(connect(), "/").iter("button")}
    assert {"/do/adjust?name=Halberd", "/do/edit?name=Gripper"} <= urls
    assert "/do/adjust?name=Gripper" not in urls
