"""Mutation tests: each check rejects a game, usually the guide's, with one deliberate defect."""

import sys
from copy import replace

import pytest
from conformance.game_specs import KITES, LUR_ASKO

from repairbay.conformance import (
    ConformanceError,
    check_job,
    check_metamorphic_relations,
    check_plan,
    check_tasks,
    iter_odds_queries,
)
from repairbay.core.jobs import Step
from repairbay.core.planning import planning
from repairbay.core.timeline import Time
from repairbay.core.workshop import OmittedChoice
from repairbay.formats.roster import parse_roster

kites = sys.modules[KITES.game.state.__module__]

# Ada passes on 4 faces and Bo on 2. There is time for two checks each.
STATE = kites.KitesState(
    game="kites",
    flyer={"Ada": kites.Flyer(sewing=2), "Bo": kites.Flyer()},
    kite={"Swallow": kites.Kite(max_sail=3, sail=2), "Wren": kites.Kite(max_sail=3, sail=2)},
    time=Time(deadline=40),
)
QUERY = kites.OddsQuery(kite="Swallow", by="Ada")


def mutate_workshop(mutate, **spec_changes):
    """Return the spec of Kites with each workshop replaced by `mutate(workshop)`."""
    questions = planning(lambda state, brief: mutate(kites.build_workshop(state, brief)), "")
    return replace(KITES, game=replace(KITES.game, questions=questions), **spec_changes)


def map_tasks(workshop, transform):
    """Return `workshop` with each track's list of tasks replaced by `transform(tasks)`."""
    return replace(workshop, tracks=[replace(track, tasks=transform(track.tasks)) for track in workshop.tracks])


def mutate_tasks(**changes):
    return mutate_workshop(lambda workshop: map_tasks(workshop, lambda tasks: [replace(t, **changes) for t in tasks]))


def omit_last_worker(workshop, *choice_names):
    not_considered = [OmittedChoice(name, "leave out a flyer") for name in choice_names]
    return replace(map_tasks(workshop, lambda tasks: tasks[:-1]), not_considered=not_considered)


def test_unmodified_game_passes():
    assert len(list(iter_odds_queries(KITES, STATE))) == 4
    assert check_job(STATE, QUERY).exact_chance == "8/9"
    assert check_tasks(KITES, STATE) == 4
    assert check_plan(KITES, STATE).verdict == "matched"
    assert check_metamorphic_relations(KITES, STATE) == 5


def test_job_with_wrong_weights_is_rejected(monkeypatch):
    monkeypatch.setattr(kites.PatchJob, "check", lambda self, terms: {Step(1, True): 1, Step(0, False): 1})
    with pytest.raises(ConformanceError, match="The odds give 3/4, but the moves give 8/9") as error:
        check_job(STATE, QUERY)
    assert "Command: odds Swallow --by Ada\nRoster: {" in str(error.value)


def test_job_with_wrong_duration_is_rejected(monkeypatch):
    monkeypatch.setattr(kites.PatchJob, "completed_minutes", 20)
    with pytest.raises(ConformanceError, match="The odds give 26/27, but the moves give 8/9"):
        check_job(STATE, QUERY)


def test_job_with_wrong_failure_outcome_is_rejected(monkeypatch):
    monkeypatch.setattr(kites.PatchJob, "check", lambda self, terms: {Step(1, True): 2, Step(-1, False): 1})
    with pytest.raises(ConformanceError, match="The odds end at"):
        check_job(STATE.update("time", deadline=20), QUERY)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"effects": lambda state: [((3, None), 1.0, ())]}, "declares .* but its moves give"),
        ({"workers": ()}, r"occupies \['Ada'\]"),
        ({"move": lambda state: kites.Repair(kite="Wren", by="Ada")}, "'Ada patches Swallow'.* but its moves give"),
        ({"repeat_count": 2}, "takes 40 minutes, but its periods have 20"),
    ],
)
def test_task_that_differs_from_its_move_is_rejected(changes, message):
    with pytest.raises(ConformanceError, match=message):
        check_tasks(mutate_tasks(**changes), STATE)


def test_task_with_undeclared_resource_change_is_rejected():
    spec = replace(KITES, measure_resources=lambda state: {"cloth": 9 - state.kite["Wren"].sail})
    with pytest.raises(ConformanceError, match=r"'Ada patches Wren'.*\('cloth', -1"):
        check_tasks(spec, STATE)


def test_workshop_that_shares_a_worker_is_rejected():
    with pytest.raises(ConformanceError, match="better than any sequence of legal moves"):
        check_plan(mutate_tasks(workers=()), STATE)


def test_workshop_that_omits_a_move_is_rejected():
    with pytest.raises(ConformanceError, match="not explained by not_considered"):
        check_plan(mutate_workshop(omit_last_worker), STATE)


def test_workshop_that_overspends_is_rejected(monkeypatch):
    """The shop alone is certain to finish, but rolling first would save its fee one time in three."""
    roster = {
        "game": "lur-asko",
        "party": {"place": "city", "coins": 2, "vehicle_materials": 10},
        "character": {"A": {"tn": 3, "competence": 1}},
        "vehicle": {"S": {"factor": 20, "damage": 2}},
    }
    query_type = type(LUR_ASKO.parse_plan_query({}))
    build_workshop = query_type.build_workshop

    def build_without_crews(state, brief):
        return map_tasks(build_workshop(state, brief), lambda tasks: [task for task in tasks if not task.workers])

    monkeypatch.setattr(query_type, "build_workshop", staticmethod(build_without_crews))
    with pytest.raises(ConformanceError, match=r"chance 1 for 2 coins, .* the search has 1 for 1\.33"):
        check_plan(LUR_ASKO, parse_roster(roster), within="8h")


def test_omission_must_be_the_declared_one():
    choices = {"novice": lambda state, move: move.by == "Bo", "nothing": lambda state, move: False}

    def check_declaration(name):
        return check_plan(mutate_workshop(lambda workshop: omit_last_worker(workshop, name), choices=choices), STATE)

    assert check_declaration("novice").verdict == "explained"
    assert check_declaration("unknown").verdict == "declared"
    with pytest.raises(ConformanceError, match="not explained by not_considered"):
        check_declaration("nothing")


def test_workshop_that_depends_on_unit_order_is_rejected():
    with pytest.raises(ConformanceError, match="Reordering the units changes the chance"):
        check_metamorphic_relations(mutate_workshop(omit_last_worker), STATE)


def test_workshop_that_depends_on_names_is_rejected():
    spec = mutate_workshop(lambda workshop: map_tasks(workshop, lambda tasks: [min(tasks, key=lambda t: t.workers)]))
    with pytest.raises(ConformanceError, match="Renaming the units changes the chance"):
        check_metamorphic_relations(spec, STATE)


def test_workshop_that_loses_by_more_time_is_rejected():
    spec = mutate_workshop(lambda workshop: workshop if workshop.schedule.horizon < 3 else omit_last_worker(workshop))
    with pytest.raises(ConformanceError, match="Adding 10 minutes changes the chance"):
        check_metamorphic_relations(spec, STATE)
