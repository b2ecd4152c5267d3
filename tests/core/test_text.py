import pytest

from repairbay.core.text import describe_unknown_name, escape_unprintable, find_name, listing


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("BISON", "Bison"),
        ("strasse", "Straße"),
        ("Zoe\u0308", "Zoë"),
        ("o\u2019dell", "O'Dell"),
        (" old\xa0 tom ", "Old Tom"),
        ("\uff2d\uff4b2", "Mk2"),
    ],
)
def test_name_matches_regardless_of_case_spacing_and_unicode_form(name, expected):
    assert find_name(name, ["Other", expected]) == expected


def test_unknown_name_error_suggests_the_closest_or_lists_all():
    assert describe_unknown_name("bisn", ["Bison", "Grille"], "tank").endswith("Did you mean Bison?")
    assert describe_unknown_name("xyz", ["Bison", "Grille"], "tank").endswith("Choose from Bison or Grille.")


def test_long_list_is_truncated():
    assert listing("abcdef", most=3) == "a, b and 4 more"


def test_control_characters_are_escaped():
    assert escape_unprintable("é\x1b[2J\x9b\u202e\n") == r"é\x1b[2J\x9b\u202e\n"
