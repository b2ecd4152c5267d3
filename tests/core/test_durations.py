import pytest

from repairbay import BadInput
from repairbay.core.durations import format_duration, format_game_time, parse_duration


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("4h", 240),
        ("4H", 240),
        ("90m", 90),
        ("1h30m", 90),
        ("1h 30m", 90),
        ("1.5h", 90),
        ("30 min", 30),
        ("1 hour, 5 minutes", 65),
        ("2 days", 2880),
        ("1 week", 10080),
    ],
)
def test_duration_with_units_is_parsed(text, minutes):
    assert parse_duration(text) == minutes


@pytest.mark.parametrize("text", ["", "4", "1:30", "soon", "h", "nan", "infinity", "1e3", "1h75", "9" * 80 + "h"])
def test_duration_without_clear_units_is_rejected(text):
    with pytest.raises(BadInput, match="Give it with units"):
        parse_duration(text)


def test_duration_with_leftover_seconds_is_rejected():
    with pytest.raises(BadInput, match="whole minutes"):
        parse_duration("90s")


def test_formatted_duration_round_trips():
    assert format_duration(1501) == "1d 1h 1m"
    assert all(parse_duration(format_duration(minutes)) == minutes for minutes in range(0, 5000, 7))


@pytest.mark.parametrize(("minute", "expected"), [(0, "day 1, 00:00"), (1439, "day 1, 23:59"), (1505, "day 2, 01:05")])
def test_game_time_is_formatted_as_day_and_time(minute, expected):
    assert format_game_time(minute) == expected
