"""Every link and button that a seat is offered opens for that seat, and shows no terminal syntax."""

import html
import re

import pytest
from sequences import generate_commands, load_sample, try_command
from web.clients import serve_campaign

from repairbay.campaign import registry
from repairbay.core.commands import Move
from repairbay.core.fields import get_fields
from repairbay.storage.seats import GM_SEAT
from repairbay.web.pages.forms.builder import Form
from repairbay.web.pages.labels import argv_to_parameters
from repairbay.web.pages.page_context import PageContext

LINK_PATTERN = re.compile(r'(?:data-dialog-url|href)="(/(?!static|api)[^"]*)"')


def crawl_pages(client):
    """Return the text of every page and dialog that is reachable from the board, by URL."""
    pages, pending_urls = {}, {"/"}
    while pending_urls:
        response = client.get(url := pending_urls.pop())
        assert response.status_code == 200, url
        pages[url] = re.sub(r"<[^>]*>", " ", response.text)
        pending_urls |= set(map(html.unescape, LINK_PATTERN.findall(response.text))) - pages.keys()
    return pages


@pytest.mark.slow
def test_each_seat_is_offered_only_its_permitted_commands(game):
    campaign = load_sample(game)
    for verb, arguments in generate_commands(campaign, 1, 8):
        try_command(campaign, verb, arguments)
    with serve_campaign(campaign, shared=True) as connect:
        pages = {
            name: crawl_pages(connect(name))
            for name in ("GM", connect.app_state.service.character_names[0], "Onlookers")
        }
    gm, player, onlooker = (
        {re.split("[/?]", url)[2] for url in seat_pages if "/do/" in url} for seat_pages in pages.values()
    )
    offered_verbs = {verb for verb, command in campaign.commands.items() if registry.is_offered(campaign.game, command)}
    assert offered_verbs - gm <= {"odds", "plan", "status", "log", "export", "import", "redo", "backup", "check"}
    assert "repair" in player
    assert not player & {"add", "edit", "undo", "rules", "damage", "battle", "auto"}
    assert not onlooker
    for seat_pages in pages.values():
        for url, text in seat_pages.items():
            assert not re.search(r"`|\s--[a-z]|repairbay [a-z]|Only the GM can", text), url


@pytest.mark.parametrize("seed", range(3))
def test_form_opened_for_a_command_builds_that_command(game, seed):
    """ "Do this step" depends on this round trip."""
    campaign, comparison_count = load_sample(game), 0
    with serve_campaign(campaign) as connect:
        for verb, arguments in generate_commands(campaign, seed, 40):
            context, initial_state = PageContext(connect.app_state.service, GM_SEAT), campaign.state
            command = context.commands.get(verb)
            if not try_command(campaign, verb, arguments) or not command or not issubclass(command, Move):
                continue
            if command.group != "party" and not command.get_variadic_fields(type(initial_state)):
                fields = get_fields(command)
                visible = {
                    name: value for name, value in arguments.items() if registry.is_offered(context.game, fields[name])
                }
                move = command.from_arguments(visible | {"dice": None}).resolve_references(initial_state)
                assert (
                    Form(context, verb, argv_to_parameters(context.game, move.to_argv()))
                    .build_command()
                    .resolve_references(initial_state)
                    == move
                )
                comparison_count += 1
    assert comparison_count > 5


@pytest.mark.parametrize(
    ("game", "text", "switch"), [("hummel", "Fit a spare part", "spare"), ("mecha", "Restore parts", "restore_parts")]
)
def test_button_that_sets_an_option_opens_with_it_checked(game, text, switch):
    campaign = load_sample(game)
    try_command(campaign, "dock", {"machine": "Halberd"})
    with serve_campaign(campaign) as connect:
        url = re.search(rf'data-dialog-url="([^"]*)">{text}', connect().get("/").text)[1]
        assert f'name="{switch}" value="true" checked' in connect().get(html.unescape(url)).text


def test_cached_permissions_equal_uncached_permissions(game):
    """`PageContext.is_allowed` caches some results by verb."""
    with serve_campaign(load_sample(game), shared=True) as connect:
        service = connect.app_state.service
        for seat in service.seats.get_seats().values():
            context = PageContext(service, seat)
            for name in context.units:
                for verb, arguments in context.iter_unit_commands(name):
                    assert context.is_allowed(verb, arguments) == PageContext(service, seat).is_allowed(
                        verb, arguments
                    ), (seat.name, verb, name)
