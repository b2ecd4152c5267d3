"""No text in a post is interpreted as markup."""

import re
import shlex
from functools import partial
from typing import get_args

import pytest
from forums.post_parsing import HTML_RENDERERS, assert_matches_plain_text
from hypothesis import given, settings
from hypothesis import strategies as st
from sequences import load_sample, play_random_commands

from repairbay.campaign import registry
from repairbay.core.board import Note, Tone
from repairbay.render.document import Heading, Line
from repairbay.render.views.posts import WRITERS

MARKUP_NAMES = [
    *("[/code][url=x]", "[/list][/b][quote]", "[*]", '[x="', "[a](http://b.org)", "![a](b)", "[a]: b", "**x**", "_x_"),
    *("~~x~~", "`x`", "``` x", "<b>x</b>", "&amp;", "x\\", "# x", "- x", "+ x", "1. x", "2) x", "> x", "---", "a | b"),
    *("@name", "a@b.org", "www.b.org", "b.org/x", "https://b.org", ":)", ":D", ";-)", "8-)", ":lol:", ":100:"),
]
# Mentions, emoticons and links that forums detect after parsing the markup.
AUTOLINK_PATTERN = re.compile(r"@\w|[:;]-?[)(DP]|(?<!\w)8-?\)|(?<!\d):\w+:|://|www\.")
parametrize_medium = pytest.mark.parametrize("medium", HTML_RENDERERS)


def assert_escaped(render_post, medium):
    assert not AUTOLINK_PATTERN.search("\n".join(assert_matches_plain_text(render_post, medium).non_code_text))


@parametrize_medium
def test_every_result_renders_as_its_plain_text(game, medium, run_cli):
    campaign = load_sample(game)
    entries = play_random_commands(campaign, 3, 40)
    for result in campaign.status(), campaign.rules(), campaign.log(since=0), *entries:
        assert_escaped(partial(campaign.format_post, result), medium)
        tags = re.findall(r"\[/?([\w*]+)", campaign.format_post(result, "bbcode"))
        assert set(tags) <= {"b", "i", "color", "list", "*"}
    run_cli(f"new x --game {game} --sample")
    odds = registry.get_example(campaign.game, campaign.commands["odds"])
    for line in odds, f"{odds} --compare":
        assert (
            "%"
            in assert_matches_plain_text(
                lambda post_format, line=line: run_cli(f"{line} --format {post_format}").stdout, medium
            ).text
        )


@parametrize_medium
@pytest.mark.parametrize("name", MARKUP_NAMES)
def test_name_with_markup_renders_literally(hummel_campaign, medium, name):
    hummel_campaign.rename("Grille", name)
    hummel_campaign.repair(name, dice=[2, 3])
    hummel_campaign.undo()
    for result in (
        hummel_campaign.status(),
        hummel_campaign.odds(name),
        hummel_campaign.repair(name, dice=[2, 3]),
        hummel_campaign.log(),
    ):
        assert_escaped(partial(hummel_campaign.format_post, result), medium)
        assert name in hummel_campaign.format_post(result, "text")


@parametrize_medium
def test_command_in_a_post_is_verbatim(hummel_campaign, medium):
    hummel_campaign.rename("Grille", "Old Grille")
    assert shlex.join(["repairbay", *hummel_campaign.odds("Old Grille").command]) in hummel_campaign.odds(
        "Old Grille", format=medium
    )


TEXT_FRAGMENTS = st.sampled_from([*MARKUP_NAMES, *"[]*`<>\\!#-.:@ x1", "url=x]", "b]", "/b]", "(x)", "\n"])
NOTE_LISTS = st.lists(
    st.builds(Note, st.lists(TEXT_FRAGMENTS, max_size=3).map("".join), st.sampled_from(get_args(Tone))), max_size=4
)


@parametrize_medium
@settings(max_examples=300, deadline=None, derandomize=True)
@given(notes=NOTE_LISTS, indented=st.booleans())
def test_markup_split_between_notes_renders_literally(medium, notes, indented):
    document = [Heading("Title"), Line([*notes, Note(" end")], indented)]
    assert_escaped(lambda post_format: WRITERS[post_format](document), medium)


def test_row_without_a_label_has_no_colon(hummel_campaign):
    assert "\n- (each mends" in hummel_campaign.plan(only="Bison", within="1h", format="text")
