"""The controls and arguments that a form derives from a command's declaration."""

import re
from contextlib import ExitStack

import pytest
from sequences import load_sample
from web.clients import serve_campaign

from repairbay.campaign import registry
from repairbay.core.errors import BadInput
from repairbay.core.units import get_unit_kinds
from repairbay.storage.seats import GM_SEAT
from repairbay.web.pages.forms.builder import IDEMPOTENCY_KEY_PARAMETER, Form, IncompleteFormError
from repairbay.web.pages.labels import argv_to_parameters, build_form_url
from repairbay.web.pages.page_context import PageContext

TERMINAL_SYNTAX = re.compile(r"\w_\w|--[a-z]|\w=\w|`|\[\w|\bNAME\b")


@pytest.fixture
def build_form():
    """Return a function that builds the GM's form. The campaign stays open until the test ends."""
    with ExitStack() as servers:

        def build_gm_form(campaign, verb, **parameters):
            return Form(
                PageContext(servers.enter_context(serve_campaign(campaign)).app_state.service, GM_SEAT),
                verb,
                parameters,
            )

        yield build_gm_form


def get_control(form, name):
    return next(control for control in form.controls if control.name == name)


def list_form_parameters(context):
    """Yield the verb and link parameters of every form, for every subject that it can have."""
    for verb, command in context.commands.items():
        if not command.form_spec.has_form:
            continue
        yield verb, {}
        first = next(iter(registry.list_arguments(context.game, command)), None)
        if first and first.positional:
            yield from ((verb, {first.name: [value]}) for value in command.list_suggestions(first, context.state))


def test_no_control_shows_terminal_syntax(game):
    with serve_campaign(load_sample(game)) as connect:
        context, gm = PageContext(connect.app_state.service, GM_SEAT), connect()
        titles = set()
        for verb, parameters in list_form_parameters(context):
            form = Form(context, verb, dict(parameters))
            titles.add(form.title)
            texts = [form.title, form.description]
            for control in form.controls:
                texts += [control.title, control.help, *(option.label for option in control.options)]
            assert not [text for text in texts if TERMINAL_SYNTAX.search(text)], (verb, parameters)
            assert gm.get(build_form_url(verb, parameters)).status_code == 200
        assert {f"Add {kind}" for kind in get_unit_kinds(context.game.state)} <= titles


def test_adjust_requires_no_field_of_any_unit(game):
    with serve_campaign(load_sample(game)) as connect:
        context = PageContext(connect.app_state.service, GM_SEAT)
        for name in context.units:
            with pytest.raises(
                IncompleteFormError, match=r"Nothing is changed yet|has nothing that this form can change"
            ):
                Form(context, "adjust", {"name": [name]}).build_arguments()


def test_keep_and_to_offer_existing_keys_and_preserve_commas(build_form):
    campaign = load_sample("hummel")
    campaign.rename("Roadwheels", "Wheels, road")
    campaign.rename("Grille", "Grille, Jr")
    form = build_form(campaign, "plan")
    keep_keys, to_keys = ([option.value for option in get_control(form, name).options] for name in ("keep", "to"))
    to_key = next(key for key in to_keys if key.startswith("Grille, Jr"))
    assert "Wheels, road" in keep_keys
    command = build_form(
        campaign,
        "auto",
        **{IDEMPOTENCY_KEY_PARAMETER: ["1"], "keep": ["Wheels, road", "1", "", ""], "to": [to_key, "7"]},
    ).build_command()
    assert (command.keep, command.to) == ({"Wheels, road": 1}, {to_key: 7})
    assert (
        build_form(campaign, "auto", **argv_to_parameters(campaign.game, command.to_argv())).build_command() == command
    )


def test_selected_value_stays_listed_when_no_longer_suggested():
    campaign = load_sample("hummel")
    campaign.restore("Nashorn", 2)
    with serve_campaign(campaign) as connect:
        page = connect().get("/do/auto?only=Nashorn&to=Nashorn.dt%3D11").text
    assert 'name="only" value="Nashorn" checked' in page
    assert '<option value="Nashorn.dt" selected>' in page


@pytest.mark.parametrize(
    ("parts", "message"), [(["lens", "1", "lens", "2"], "given twice"), (["", "2"], "a name in Parts")]
)
def test_duplicate_or_unnamed_table_row_is_rejected(build_form, parts, message):
    with pytest.raises(BadInput, match=message):
        build_form(
            load_sample("chronology"), "loot", **{IDEMPOTENCY_KEY_PARAMETER: ["1"], "parts": parts}
        ).build_arguments()


def test_blank_selection_before_a_filled_one_is_reported(build_form):
    form = build_form(
        load_sample("lur-asko"),
        "restore",
        **{IDEMPOTENCY_KEY_PARAMETER: ["1"]},
        target=["Skiff"],
        points=["9"],
        remove=["", "engine"],
    )
    with pytest.raises(IncompleteFormError, match="Remove 1"):
        form.build_arguments()


def test_blank_url_value_reveals_the_control_with_its_stored_value(build_form):
    form = build_form(load_sample("mecha"), "edit", name=["Halberd"], pilot=[""])
    assert [
        (control.name, control.value) for control in form.controls if not control.is_collapsed and not control.is_fixed
    ] == [("pilot", "Juno")]


def test_more_options_opens_when_a_refusal_refers_to_one_of_them():
    campaign = load_sample("mecha")
    campaign.restore("Halberd", 90)
    with serve_campaign(campaign) as connect:
        assert 'id="more-options-repair" open' in connect().get("/do/repair?machine=Halberd").text
        assert 'id="more-options-repair">' in connect().get("/do/repair?machine=Petrel").text


def test_form_shows_the_targets_obstacle_when_every_crew_is_refused():
    campaign = load_sample("lur-asko")
    campaign.add("character", "Abe", tn=12)
    campaign.add("character", "Ada", tn=12, competence=1)
    campaign.damage("Warden", 24, type="hand_arm")
    with serve_campaign(campaign) as connect:
        page = connect().get("/do/repair?target=Warden").text
    assert 'name="by" value="Corvin" checked' in page
    assert "dismembered" in page
