"""Pages and posts use the labels of forms, never the terminal's options, identifiers or placeholders."""

import re
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from sequences import generate_commands, load_sample, try_command
from web.clients import serve_campaign
from web.html_forms import get_readable_text, get_text, parse_page, submit_form

from repairbay import RepairbayError
from repairbay.campaign import registry
from repairbay.core.commands import Move
from repairbay.core.fields import get_fields
from repairbay.core.units import list_referable_names
from repairbay.web.pages.labels import argv_to_parameters, build_form_url

TERMINAL_SYNTAX = re.compile(r"`|(?<![\w-])--[a-z]|\b[a-z]+_[a-z]+\b|\w=\w|\brepairbay [a-z]|\b(?:NAME|SECONDS)\b")
# A post may end a line with a complete command, for whoever holds the campaign to copy.
COMPLETE_COMMAND = re.compile(r"\brepairbay [a-z].*")
# Commands that random play seldom reaches.
SETUP_COMMANDS = {
    "hummel": [
        ("repair", {"tank": "Grille", "dice": [1, 1]}),
        ("rules", {"setting": "botch_damage", "value": "1"}),
        ("repair", {"tank": "Grille", "dice": [1, 1]}),
        ("rules", {"setting": "tn_base", "value": "12"}),
    ],
    "mecha": [
        ("damage", {"machine": "Petrel", "points": 5, "lose": ["left_leg"]}),
        ("repair", {"machine": "Halberd", "salvage": "Gripper", "dice": [20, 12]}),
    ],
    "lur-asko": [
        (
            "add",
            {
                "kind": "tech",
                "name": "Claw",
                "factor": 3,
                "pounds_per_point": 1,
                "damage": 3,
                "injuries": {"hand_arm": 1},
            },
        ),
        ("repair", {"target": "Claw", "by": ["Corvin"], "dice": [1]}),
        ("repair", {"target": "Skiff", "by": ["Corvin", "Ilse"], "dice": [1]}),
        ("damage", {"target": "Warden", "points": 24, "type": "hand_arm"}),
    ],
    "chronology": [("repair", {"item": "Crawler", "attribute": "speed", "by": "Noor"})],
}


def find_terminal_syntax(text):
    return {text[max(match.start() - 40, 0) : match.end() + 30] for match in TERMINAL_SYNTAX.finditer(text)}


def scan_page(client, url):
    return find_terminal_syntax(get_readable_text(parse_page(client.get(url))))


def scan_post(campaign, result):
    return find_terminal_syntax(COMPLETE_COMMAND.sub("", campaign.format_post(result, "text")))


@pytest.fixture
def campaign(game):
    campaign = load_sample(game)
    for verb, arguments in SETUP_COMMANDS[game]:
        campaign.run(verb, arguments)
    return campaign


@pytest.mark.slow
def test_forms_refusals_and_results_have_no_terminal_syntax(campaign):
    matches = set()
    with serve_campaign(campaign) as connect:
        client = connect()
        for verb, arguments in generate_commands(campaign, 5, 120):
            command = campaign.commands[verb]
            if not (issubclass(command, Move) and registry.is_offered(campaign.game, command)):
                continue
            try:
                argv = command.from_arguments(arguments).to_argv()
            except RepairbayError:
                continue
            response = client.get(build_form_url(verb, argv_to_parameters(campaign.game, argv)))
            if response.status_code == 400:  # a generated value that no link can hold
                continue
            form = parse_page(response)
            matches |= find_terminal_syntax(get_readable_text(form))
            matches |= find_terminal_syntax(get_readable_text(submit_form(client, form)))
        assert len(campaign.log(since=0).entries) > 30
    assert not matches


def test_pages_and_posts_have_no_terminal_syntax(campaign):
    matches = set()
    with serve_campaign(campaign, shared=True) as connect:
        client = connect("GM")
        for seed in range(4):
            for url in "/", "/log", "/rules", "/more", "/players", "/import", "/odds", "/plan":
                matches |= scan_page(client, url)
            for result in campaign.status(), campaign.rules(), campaign.log(since=0):
                matches |= scan_post(campaign, result)
            for verb, arguments in generate_commands(campaign, seed, 25):
                try_command(campaign, verb, arguments)
    assert not matches


def test_odds_and_plans_have_no_terminal_syntax(campaign):
    matches = set()
    subject = next(field for field in get_fields(campaign.commands["odds"]).values() if field.positional)
    with serve_campaign(campaign) as connect:
        client = connect()
        for name in list_referable_names(campaign.state, subject):
            matches |= scan_page(client, f"/odds/answer?{subject.name}={name}")
            with suppress(RepairbayError):
                matches |= scan_post(campaign, campaign.odds(name, compare=True))
        limit = {"within": "4h"} if campaign.state.has_clock else {"checks": 5}
        matches |= scan_page(client, f"/plan/answer?{urlencode(limit)}")
        matches |= scan_post(campaign, campaign.plan(**limit))
        matches |= scan_post(campaign, campaign.auto(**limit))
    assert not matches


def test_damage_without_its_degrees_is_explained_in_the_words_of_the_form():
    with serve_campaign(load_sample("lur-asko")) as connect:
        text = get_text(parse_page(connect().get("/do/edit?name=Warden&damage=30")))
    assert "needs 5 degrees" in text
    assert not find_terminal_syntax(text)


@pytest.mark.parametrize("name", ["tn_base", "Mark --two", "The `Wasp`", "NAME=VALUE"])
def test_unit_name_that_resembles_terminal_syntax_is_unchanged(hummel_campaign, name):
    hummel_campaign.rename("Grille", name)
    entry = hummel_campaign.repair(name, dice=[9, 3])
    for result in entry, hummel_campaign.status(), hummel_campaign.odds(name):
        assert name in COMPLETE_COMMAND.sub("", hummel_campaign.format_post(result, "text"))
    with serve_campaign(hummel_campaign) as connect:
        assert f"{name} repairs itself." in get_text(parse_page(connect().get("/log")))
