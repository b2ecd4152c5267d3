"""Commands as methods of `Campaign`."""

from datetime import timedelta
from importlib.resources import files

import pytest
from sequences import load_sample

from repairbay import BadInput, Refused


def test_commands_are_methods_and_result_fields_are_attributes(hummel_campaign):
    entry = hummel_campaign.repair("Grille", dice=[6, 2])
    assert (entry.passed, entry.clock, entry.rolls[0].faces) == (True, 30, (6, 2))
    assert (hummel_campaign.status().tank["Grille"].dt, hummel_campaign.status().clock) == (6, 30)
    assert {"repair", "unwind", "undo"} <= set(dir(hummel_campaign))
    assert "repair check" in hummel_campaign.repair.__doc__


@pytest.mark.parametrize("by", ["corvin", ["corvin"], ("corvin",)])
@pytest.mark.parametrize(("game", "target", "worker"), [("lur-asko", "Skiff", "Ilse"), ("hummel", "Grille", "Bison")])
def test_by_accepts_a_name_or_a_sequence(game, target, worker, by):
    with load_sample(game) as campaign:
        if game == "lur-asko":
            campaign.remove("Corvin")
        campaign.rename(worker, "Corvin")
        assert campaign.repair(target, by=by).work.workers == ("Corvin",)


@pytest.mark.parametrize("duration", ["1h30m", 90, timedelta(hours=1.5)])
def test_duration_accepts_text_minutes_or_a_timedelta(hummel_campaign, duration):
    assert hummel_campaign.sleep("Bison", duration=duration).clock == 90


def test_equal_seeds_give_equal_rolls():
    def roll_repair(seed):
        with load_sample("hummel", seed) as campaign:
            return campaign.repair("Bison").rolls

    assert roll_repair(1) == roll_repair(1) != roll_repair(2)


def test_a_refusal_carries_its_rule(hummel_campaign):
    hummel_campaign.battle()
    with pytest.raises(Refused) as refusal:
        hummel_campaign.repair("Bison")
    assert refusal.value.rule == "G3"


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "tank must be given"),
        (("Bison", "Grille"), {}, "1 argument by position"),
        (("Bison",), {"tank": "Grille"}, "once"),
        (("Bison",), {"sprae": True}, "Did you mean spare"),
        (("Bison",), {"by": ["Bison", "Grille"]}, "one name, not 2"),
        (("Bison",), {"dice": []}, "takes 4d10"),
    ],
)
def test_invalid_arguments_raise_an_error_that_names_the_cause(hummel_campaign, args, kwargs, message):
    with pytest.raises(BadInput, match=message):
        hummel_campaign.repair(*args, **kwargs)


def test_a_misspelt_method_gets_a_suggestion(hummel_campaign):
    with pytest.raises(AttributeError, match="Did you mean repair"):
        hummel_campaign.repiar("Bison")


def test_a_command_on_a_closed_campaign_raises_bad_input(hummel_campaign):
    hummel_campaign.close()
    with pytest.raises(BadInput, match="has been closed"):
        hummel_campaign.status()


def test_the_package_is_marked_as_typed():
    assert files("repairbay").joinpath("py.typed").is_file()
