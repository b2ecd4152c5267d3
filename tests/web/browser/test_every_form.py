"""Opens every form of every game from its button, saves it, and checks the stored state."""

import re
from typing import Any, NamedTuple

import pytest
from playwright.sync_api import expect
from sequences import load_sample

from repairbay.campaign import registry
from repairbay.core.units import get_unit_kinds

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_input_lock")]

# These commands display or download something, or are queries, which save nothing.
READ_ONLY_VERBS = {"status", "log", "export", "odds", "plan"}
TERMINAL_SYNTAX = re.compile(r"\w_\w|--[a-z]|\w=\w|`|\[\w")


class FormStep(NamedTuple):
    button: str | re.Pattern
    values: dict[str, Any]  # by control label
    expected: dict[str, Any]  # by dotted state path; a callable is a predicate
    menu: str | None = None
    dice: tuple[int, ...] = ()
    url: str = "/"


def build_clock_steps(worker):
    return [
        FormStep("New downtime", {"hours": 9}, {"time.deadline": 540}),
        FormStep("Let time pass", {"minutes": 20, worker: True}, {"time.clock": 20}, menu="More about time"),
        FormStep("Move the deadline", {"hours": 31}, {"time.deadline": 2400}, menu="More about time"),
    ]


def build_common_steps(kind, name):
    """Return the steps that rename and then remove the unit `name`, and undo and redo its removal."""
    is_absent, is_present = (lambda units: "O'Neil, Jr" not in units), (lambda units: "O'Neil, Jr" in units)
    return [
        FormStep("Rename", {"New name": "O'Neil, Jr"}, {kind: is_present}, menu=name),
        FormStep("Remove", {}, {kind: is_absent}, menu="O'Neil, Jr"),
        FormStep(re.compile("^Undo #"), {}, {kind: is_present}),
        FormStep(re.compile("^Redo #"), {}, {kind: is_absent}),
    ]


def build_rule_step(label, name, value):
    return FormStep(re.compile(f"^Change {label}:"), {label: value}, {f"rules.{name}": value}, url="/rules")


BATTLE = FormStep("Battle", {}, {"time.battle": True})
ADD_TILE = re.compile("^Add")
ADJUST_TILE = re.compile("^Adjust")

STEPS = {
    "hummel": [
        *build_clock_steps("Bison"),
        FormStep("Repair Grille", {"Nashorn": True}, {"tank.Grille.dt": 6}, dice=(9, 9, 9, 9, 9)),
        FormStep("Unwind Bison", {}, {"tank.Bison.ost": 9}, dice=(9, 9, 9, 9)),
        FormStep("Fit a spare part", {}, {"tank.Bison.dt": 13, "spares.Roadwheels.count": 1}, menu="Bison"),
        FormStep("Sleep", {}, {"tank.Bison.ost": 11}, menu="Bison"),
        FormStep("Damage Nashorn", {"Points": 3}, {"tank.Nashorn.dt": 7}),
        FormStep("Restore", {"Points": 2}, {"tank.Nashorn.dt": 9}, menu="Nashorn"),
        FormStep("Loot", {"Lot": "Bearings", "Count": 3, "Nashorn": True}, {"spares.Bearings.count": 3}),
        FormStep("Add tank", {"Name": "Luchs", "Max DT": 10, "Max OST": 9}, {"tank.Luchs.dt": 10}),
        FormStep(
            ADD_TILE, {"Spares": True, "Name": "Belts", "Luchs": True}, {"spares.Belts.fits": ("Luchs",)}, url="/more"
        ),
        FormStep("Edit", {"Max OST": 12}, {"tank.Luchs.max_ost": 12, "tank.Luchs.max_dt": 10}, menu="Luchs"),
        FormStep("Adjust", {"DT": -1}, {"tank.Luchs.dt": 9, "tank.Luchs.max_dt": 10}, menu="Luchs"),
        FormStep("Edit", {"Count": 5}, {"spares.Belts.count": 5}, menu="Belts"),
        FormStep("Adjust", {"Count": "+2"}, {"spares.Belts.count": 7, "spares.Belts.fits": ("Luchs",)}, menu="Belts"),
        *build_common_steps("tank", "Luchs"),
        # The lot now fits no tank, which must not block a change to its count.
        FormStep("Edit", {"Count": 1}, {"spares.Belts.count": 1}, menu="Belts"),
        build_rule_step("Botch damage", "botch_damage", 1),
    ],
    "mecha": [
        FormStep("New downtime", {"Attempts": 4}, {"machine.Petrel.attempts": 4}),
        FormStep("Repair Petrel", {}, {"machine.Petrel.durability": 109}, dice=(15, 15)),
        FormStep("Attach Gripper to Halberd", {}, {"machine.Halberd.lost": (), "salvage": {}}, dice=(15, 15)),
        FormStep("Damage Petrel", {"Points": 30, "Left leg": True}, {"machine.Petrel.lost": ("left_leg",)}),
        FormStep("Restore", {"Points": 1}, {"machine.Petrel.durability": 80}, menu="Petrel"),
        FormStep("Fire", {"Shots": 2}, {"machine.Halberd.weapon.Cannon.ammo": 3}, menu="Halberd/Cannon"),
        FormStep("Destroy", {}, {"machine.Halberd.weapon.Cannon.destroyed": True}, menu="Halberd/Cannon"),
        FormStep("Dock Halberd", {}, {"machine.Halberd.docked": True}),
        FormStep("Resupply", {}, {"machine.Halberd.weapon.Cannon.ammo": 8}, menu="Halberd"),
        FormStep("Launch Halberd", {}, {"machine.Halberd.docked": False}),
        FormStep("Loot", {"Name": "Talon", "Left leg": True}, {"salvage.Talon.part": "left_leg"}),
        FormStep("Add character", {"Name": "Ada", "Mechanics": -1}, {"character.Ada.mechanics": -1}),
        FormStep("Add machine", {"Name": "Kite", "Juno": True, "Max durability": 90}, {"machine.Kite.pilot": "Juno"}),
        FormStep("Add weapon", {"Name": "Gun", "Max ammo": 6}, {"machine.Kite.weapon.Gun.ammo": 6}, menu="Kite"),
        FormStep(
            ADD_TILE,
            {"Salvage": True, "Name": "Claw", "Left arm": True},
            {"salvage.Claw.part": "left_arm"},
            url="/more",
        ),
        FormStep("Edit", {"Issues 1": "slow, loud"}, {"machine.Kite.issues": ("slow, loud",)}, menu="Kite"),
        FormStep("Adjust", {"Durability": -10}, {"machine.Kite.durability": 80}, menu="Kite"),
        FormStep("Edit", {"Ammo": 4}, {"machine.Kite.weapon.Gun.ammo": 4}, menu="Kite/Gun"),
        FormStep("Adjust", {"Ammo": 1}, {"machine.Kite.weapon.Gun.ammo": 5}, menu="Kite/Gun"),
        FormStep("Edit", {"Mechanics": 2}, {"character.Ada.mechanics": 2}, menu="Ada"),
        FormStep("Adjust", {"Mechanics": 2}, {"character.Ada.mechanics": 4}, menu="Ada"),
        FormStep("Edit", {"Issue": "stiff"}, {"salvage.Claw.issue": "stiff"}, menu="Claw"),
        FormStep("Change support", {"Depot": True}, {"party.depot": True}),
        FormStep(ADJUST_TILE, {"Name": "party", "Crew": 1}, {"party.crew": 3}, url="/more"),
        *build_common_steps("character", "Ada"),
        build_rule_step("Mechanics target", "mechanics_target", 12),
    ],
    "lur-asko": [
        *build_clock_steps("Dov"),
        FormStep("Repair Skiff", {"Remove 1": "Structural"}, {"vehicle.Skiff.failures": {"engine": 1}}, dice=(10,)),
        FormStep("Damage Warden", {"Points": 4, "Core": True}, {"tech.Warden.injuries": {"core": 1, "perception": 1}}),
        FormStep(
            "Restore", {"Points": 2, "Remove 1": "Perception"}, {"tech.Warden.injuries": {"core": 1}}, menu="Warden"
        ),
        FormStep("Travel to a city", {}, {"party.place": "city"}),
        FormStep("Buy", {"Tech": True, "Pounds": 4}, {"party.tech_materials": 28, "party.coins": 88}),
        FormStep("City shop for Skiff", {}, {"vehicle.Skiff.damage": 0}),
        FormStep("Loot", {"Tech materials": "1,5"}, {"party.tech_materials": 29.5}),
        FormStep("Add character", {"Name": "Edda", "TN": 8}, {"character.Edda.tn": 8}),
        FormStep("Add vehicle", {"Name": "Cart", "Factor": 5}, {"vehicle.Cart.factor": 5}),
        FormStep(
            "Add tech", {"Name": "Lamp", "Factor": 4, "Pounds per point": 0.5}, {"tech.Lamp.pounds_per_point": 0.5}
        ),
        FormStep("Edit", {"Damage": 6, "Engine": 1}, {"vehicle.Cart.failures": {"engine": 1}}, menu="Cart"),
        FormStep(
            "Adjust",
            {"Damage": 1, "Progress": 30},
            {"vehicle.Cart.damage": 7, "vehicle.Cart.progress": 30},
            menu="Cart",
        ),
        FormStep("Edit", {"Deactivated": True}, {"tech.Lamp.deactivated": True}, menu="Lamp"),
        FormStep("Adjust", {"Damage": 2}, {"tech.Lamp.damage": 2, "tech.Lamp.factor": 4}, menu="Lamp"),
        FormStep("Edit", {"Competence": 2}, {"character.Edda.competence": 2}, menu="Edda"),
        FormStep("Adjust", {"Hands": -1}, {"character.Edda.hands": 1, "character.Edda.tn": 8}, menu="Edda"),
        FormStep("Change stores", {"Coins": 40}, {"party.coins": 40}),
        FormStep(ADJUST_TILE, {"party": True, "Coins": -15}, {"party.coins": 25}, url="/more"),
        *build_common_steps("character", "Edda"),
        build_rule_step("Easing step", "easing_step", 2),
    ],
    "chronology": [
        *build_clock_steps("Noor"),
        FormStep("Repair Crawler speed", {}, {"item.Crawler.reserves.speed": 105}, dice=(3, 3, 3, 3)),
        FormStep("Fabricate", {"Lens": True}, {"party.parts.lens": 1, "party.resources": 4}),
        FormStep("Damage Crawler", {"Points": 15, "Strength": True}, {"item.Crawler.reserves.strength": 155}),
        FormStep("Restore", {"Points": 4}, {"item.Scanner.reserves.awareness": 135}, menu="Scanner"),
        FormStep("Loot", {"Tools 1": "wrench, lathe"}, {"party.tools": ("torch", "wrench", "lathe")}),
        FormStep(
            "Add character",
            {"Name": "Ada", "Skills 1: name": "repair", "Skills 1: number": 2},
            {"character.Ada.skills": {"repair": 2}},
        ),
        FormStep("Add item", {"Name": "Winch", "Strength": 4}, {"item.Winch.reserves": {"strength": 150}}),
        FormStep("Edit", {"Tools 1": "rope, hook"}, {"item.Winch.tools": ("rope", "hook")}, menu="Winch"),
        FormStep(
            "Adjust",
            {"Difficulty": 2},
            {"item.Winch.difficulty": 2, "item.Winch.scores": {"strength": 4}},
            menu="Winch",
        ),
        FormStep("Edit", {"Ingenuity": 3}, {"character.Ada.ingenuity": 3}, menu="Ada"),
        FormStep("Adjust", {"Ingenuity": -1}, {"character.Ada.ingenuity": 2}, menu="Ada"),
        FormStep("Change stock", {"Resources": 9}, {"party.resources": 9}),
        FormStep(ADJUST_TILE, {"party": True, "Resources": -2}, {"party.resources": 7}, url="/more"),
        *build_common_steps("character", "Ada"),
        build_rule_step("Tool penalty", "tool_penalty", 3),
    ],
}


def set_control(driver, label, value):
    """Tick the control `label` if `value` is True; otherwise type or select `value`."""
    if value is True:
        driver.dialog.get_by_label(re.compile(rf"^\s*{re.escape(label)}")).first.check()
        return
    control = driver.get_field(label).first
    if control.evaluate("element => element.tagName") == "SELECT":
        control.select_option(label=value)
    else:
        control.fill(str(value))


def open_form(driver, step):
    if not driver.page.url.endswith(step.url):
        driver.navigate_to(step.url)
    scope = driver.main
    if step.menu:
        label = step.menu if step.menu.startswith("More") else f"More for {step.menu}"
        driver.page.get_by_label(label, exact=True).click()
        scope = driver.page.locator(".menu[open]")
    scope.get_by_role("button", name=step.button, exact=True).first.click()
    driver.poll_for("dialog[open]:not(.input-locked) form[data-command]")
    expect(driver.dialog.locator("form[data-command]")).to_be_visible()


def save_form(driver, campaign, dice=()):
    """Submit the open form, dismiss its result, and return the verb that the form was posted to."""
    verb = driver.dialog.locator("form[data-command]").get_attribute("action").removeprefix("/do/")
    assert not TERMINAL_SYNTAX.findall(
        " ".join(driver.dialog.locator(".title, .help, .chip, option, .keyed-inputs, header").all_text_contents())
    )
    if dice:
        driver.submit_dice(*dice)
    else:
        driver.submit_form()
    driver.poll_for("dialog:not(:has(form[data-command]))")
    expect(driver.dialog.locator("form[data-command]")).to_have_count(0)
    if driver.dialog.is_visible():
        driver.dismiss_result()
    latest_entry = campaign.log(last=1).entries[0]
    driver.poll_for(f"#page[data-latest-entry='{latest_entry.number}']")
    expect(driver.page.locator("#page")).to_have_attribute("data-latest-entry", str(latest_entry.number))
    return verb


@pytest.mark.parametrize("game", STEPS)
def test_every_form_opens_from_its_button_and_saves(start_server, open_phone, game):
    campaign = load_sample(game)
    driver = open_phone(start_server(campaign).base_url + "/")
    saved_verbs, added_kinds = set(), set()

    def run_step(step):
        open_form(driver, step)
        for label, value in step.values.items():
            set_control(driver, label, value)
        added_kinds.update(
            driver.dialog.locator("form[action='/do/add'] [name=kind]:is([type=hidden], :checked)").evaluate_all(
                "inputs => inputs.map((input) => input.value)"
            )
        )
        saved_verbs.add(save_form(driver, campaign, step.dice))
        for path, expected in step.expected.items():
            actual = campaign.state.get(*path.split("."))
            assert expected(actual) if callable(expected) else actual == expected, (step.button, path, actual)

    for step in STEPS[game]:
        run_step(step)

    driver.navigate_to("/plan?think=0")
    entry_count = campaign.log(last=1).entries[0].number
    driver.open_dialog("Play it out")
    saved_verbs.add(save_form(driver, campaign))
    assert campaign.log(last=1).entries[0].number > entry_count + 1

    run_step(BATTLE)

    offered_verbs = {
        verb
        for verb, command in registry.get_commands(campaign.game).items()
        if registry.is_offered(campaign.game, command) and not registry.requires_file(command)
    }
    assert saved_verbs == offered_verbs - READ_ONLY_VERBS
    assert added_kinds == set(get_unit_kinds(campaign.game.state))
