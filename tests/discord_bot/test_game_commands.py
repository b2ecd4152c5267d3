"""Each game's slash commands, which are generated from its command declarations."""

import re
import shlex
from io import BytesIO
from typing import Annotated

import openpyxl
import pytest
from discord_bot import limit_validators
from msgspec import defstruct
from pages import ROOT, find_code_blocks

import repairbay
from repairbay.campaign import registry
from repairbay.core.commands import Command
from repairbay.core.fields import Count, about, get_fields
from repairbay.core.game import find_game
from repairbay.discord.markdown import DiscordWriter, strip_markup
from repairbay.discord.slash_commands import CommandSet, build_game_commands
from repairbay.render.document import Line, build_command_note

# By game: the character to claim, the repair's slash options, its dice, and the equivalent terminal arguments.
REPAIR_CASES = {
    "hummel": ("Bison", "tank:Grille by:Bison", "8 3 5 2", "Grille --by Bison"),
    "mecha": ("Wren", "machine:Halberd assist:Wren", "15 12", "Halberd --assist Wren"),
    "lur-asko": ("Ilse", "target:Skiff by:Ilse, Corvin", "4", "Skiff --by Ilse --by Corvin"),
    "chronology": ("Noor", "item:Crawler attribute:speed by:Noor", "6 5 1 2", "Crawler --attribute speed --by Noor"),
}


def read_state(path):
    with repairbay.open(path) as campaign:
        return campaign.state


@pytest.mark.slow
def test_repair_undo_and_plan_work_in_each_game(member, game, run_cli):
    character, options, dice, cli_arguments = REPAIR_CASES[game]
    assert find_game(game).title in member(f"/repairbay start game:{game} sample:True").public_text
    assert member.create_peer("Pat")(f"/repairbay claim character:{character}").public_text == f"Pat plays {character}."
    initial_status = member(f"/{game} status").public_text

    odds = member(f"/{game} odds {options} checks:3")
    assert "%" in odds.public_text
    assert odds.files["odds.png"].startswith(b"\x89PNG")
    assert list(odds.messages[-1].files) == ["odds.png"]

    assert "typed in" in member(f"/{game} repair {options} dice:{dice}").public_text
    run_cli(f"new same --game {game} --sample")
    assert run_cli(f"repair {cli_arguments} --dice '{dice}'").exit_status == 0
    assert read_state(member.campaign_path) == read_state("same")
    assert member(f"/{game} status").public_text != initial_status
    assert "Entered by Gwen" in member(f"/{game} log").public_text
    assert "Took back #1" in member(f"/{game} undo entry:1").public_text
    assert member(f"/{game} status").public_text == initial_status

    limit = "checks:1" if game == "mecha" else "within:4h" if game == "lur-asko" else "within:1h"
    plan = member(f"/{game} plan {limit}")
    assert "repairbay " not in plan.public_text
    assert member(re.search(f"`(/{game} .*)`", plan.markup)[1]).public_text.startswith("#3 ")


def test_each_command_example_has_the_same_effect_as_in_the_terminal(member, game, run_cli):
    game_definition = find_game(game)
    command_set = build_game_commands(game_definition)
    assert {"status", "odds", "plan", "auto", "log", "undo", "redo", "rules", "add"} <= set(command_set.subcommands)
    assert {move.verb for move in game_definition.moves} <= set(command_set.subcommands)
    assert "import" not in command_set.subcommands
    member(f"/repairbay start game:{game} sample:True")
    run_cli(f"new same --game {game} --sample")
    for verb, subcommand in command_set.subcommands.items():
        assert not any(field.file or field.selects_format for field in subcommand.fields.values())
        if verb in ("odds", "plan", "auto", "undo", "redo") or "dice" in subcommand.fields:
            continue
        example = registry.get_example(game_definition, subcommand.command_type)
        (line,) = DiscordWriter(command_set.subcommands).render_lines(
            [Line([build_command_note(shlex.split(example))])]
        )
        reply, result = member(strip_markup(line)), run_cli(example)
        assert reply.ephemeral_text if result.exit_status or verb == "export" else reply.public_text
        assert read_state(member.campaign_path) == read_state("same"), line


def test_documented_example_matches_the_replies(member):
    members = {"Gwen": member, "Pat": member.create_peer("Pat")}
    (example,) = (block.content for block in find_code_blocks(ROOT / "docs/discord.md") if block.info == "text")
    _, *parts = re.split(r"^(\w+): (/.*)\n", example, flags=re.MULTILINE)
    assert parts
    for name, line, expected_output in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        reply_lines = members[name](line).text.split("\n")
        assert [
            item for item in map(str.strip, expected_output.split("\n")) if item not in [*reply_lines, "", "..."]
        ] == []


def test_comparison_is_linearized_without_columns(member):
    member("/repairbay start game:lur-asko sample:True")
    reply = member("/lur-asko odds target:Skiff within:12h compare:True")
    assert "**by Ilse in the field** · Chance: **59.8%** · On average: 13h 47m" in reply.markup
    assert reply.markup.count("by Ilse in the field") == 1


def test_other_games_command_suggests_the_channels_game(gm):
    assert gm("/mecha status").ephemeral_text == "This channel plays Hummel Quest. Use /hummel status."
    assert gm.request_choices("/mecha repair machine:") == {}


def test_refusal_is_ephemeral_and_uses_discord_option_names(gm):
    assert "Did you mean Grille?" in gm("/hummel repair tank:Grile").ephemeral_text
    assert gm("/hummel sleep tank:Bison for:soon").ephemeral_text.startswith("for: ")
    assert "give max-dt and max-ost too" in gm("/hummel-party add kind:tank name:Luchs").ephemeral_text
    assert "either within or checks" in gm("/hummel odds tank:Grille within:2h checks:3").ephemeral_text
    gm("/hummel battle")
    assert "(rule " in gm("/hummel sleep tank:Bison").ephemeral_text


def test_empty_party_suggests_the_add_command(member):
    assert "/mecha-party add" in member("/repairbay start game:Mecha").public_text
    assert "/mecha dock" in member("/repairbay help").ephemeral_text


def test_export_attaches_a_roster_to_an_ephemeral_reply(gm, tmp_path):
    reply = gm("/hummel export")
    assert reply.ephemeral_text
    (tmp_path / "party.toml").write_bytes(reply.files["hummel.toml"])
    assert repairbay.load(tmp_path / "party.toml").state == read_state(gm.campaign_path)


def test_xlsx_export_attaches_a_workbook(gm):
    reply = gm("/hummel export format:xlsx kind:tank")
    assert reply.ephemeral_text
    header, *rows = openpyxl.load_workbook(BytesIO(reply.files["hummel.xlsx"])).active.values
    assert [row[header.index("name")] for row in rows] == ["Bison", "Grille", "Nashorn"]


def test_autocomplete_suggests_matching_names(gm):
    assert list(gm.request_choices("/hummel repair tank:gri")) == ["Grille"]
    assert "botch_damage" in gm.request_choices("/hummel rules setting:botch")
    assert "Bison" in gm.request_choices("/repairbay claim character:")
    assert list(gm.enter_new_channel().request_choices("/repairbay start game:lur")) == ["lur-asko"]
    assert gm.enter_new_channel().request_choices("/hummel repair tank:") == {}


def test_list_autocomplete_completes_the_last_name_and_allows_commas_in_names(member):
    member("/repairbay start game:lur-asko sample:True")
    member("/lur-asko-party rename name:Ilse new-name:Ilse, Jr.")
    assert list(member.request_choices("/lur-asko repair by:Ilse, Jr., co")) == ["Ilse, Jr., Corvin"]
    assert "Easing: 1 from Corvin" in member("/lur-asko repair target:Skiff by:Ilse, Jr., Corvin").public_text


def test_empty_quotes_clear_a_field(member):
    member("/repairbay start game:chronology sample:True")
    assert read_state(member.campaign_path).party.tools
    member("/chronology-party edit name:party tools:\u201c\u201d")
    assert not read_state(member.campaign_path).party.tools


def test_undo_requires_an_entry_and_suggests_active_ones(gm):
    assert gm.harness.get_options("hummel", "undo")["entry"]["required"]
    for tank in "Bison", "Grille", "Nashorn":
        gm(f"/hummel damage tank:{tank} points:1")
    gm("/hummel undo entry:#2")
    choices = gm.request_choices("/hummel undo entry:")
    assert list(choices) == ["3", "1"]
    assert choices["3"].startswith("#3 Nashorn")
    assert list(gm.request_choices("/hummel undo entry:bison")) == ["1"]
    assert list(gm.request_choices("/hummel log entry:2")) == ["2"]


def test_redo_requires_an_entry_and_suggests_the_next_one(gm):
    assert gm.harness.get_options("hummel", "redo")["entry"]["required"]
    for tank in "Bison", "Grille":
        gm(f"/hummel damage tank:{tank} points:1")
    assert not gm.request_choices("/hummel redo entry:")
    gm("/hummel undo entry:1")
    assert list(gm.request_choices("/hummel redo entry:")) == ["1"]
    assert "Brought back #1" in gm("/hummel redo entry:1").public_text


@pytest.mark.parametrize(("verb_count", "option_count"), [(60, 1), (10, 20), (2, 40)])
def test_oversized_command_set_is_split_within_limits(verb_count, option_count):
    fields = [(f"field_{number}", Annotated[Count, about("word " * 30)], 0) for number in range(option_count)]
    commands = [
        defstruct("Generated", fields, bases=(Command,), namespace={"verb": f"verb-{number}"}, frozen=True)
        for number in range(verb_count)
    ]
    command_set = CommandSet()
    command_set.add_command("large", "A large game", {command: get_fields(command).values() for command in commands})
    assert list(limit_validators.validate_commands(command_set.payloads)) == []
    assert sum(len(payload["options"]) for payload in command_set.payloads) == verb_count
    assert command_set.subcommands["verb-0"].convert_options({"more": f"field-{option_count - 1}=3"}) == {
        f"field_{option_count - 1}": "3"
    }
