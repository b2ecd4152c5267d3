"""Lur-Asko's rules L1 to L13."""

import pytest
from games.sample_campaigns import assert_refused, get_work_interval, load_lur_asko

from repairbay import BadInput

NO_FAILURES = {"mobility": 0, "engine": 0, "control": 0}


def get_cart(campaign):
    return campaign.status().vehicle["Cart"]


def get_golem(campaign):
    return campaign.status().tech["Golem"]


def get_stock(campaign):
    party = campaign.status().party
    return party.coins, party.vehicle_materials, party.tech_materials


def load_in_city(**rules):
    campaign = load_lur_asko(**rules)
    campaign.travel("city")
    return campaign


def set_failures(campaign, damage, **failures):
    campaign.edit("Cart", damage=damage, failures=NO_FAILURES | failures)
    return campaign


def measure_repair(campaign, **options):
    before = get_cart(campaign).damage
    campaign.repair("Cart", **options)
    return before - get_cart(campaign).damage


def test_l1_waiting_repairs_nothing():
    campaign = load_lur_asko()
    campaign.wait("30 days")
    assert (get_cart(campaign).damage, get_golem(campaign).damage) == (34, 9)


@pytest.mark.parametrize("crew", [["Dunce"], ["Ada", "Dunce"], ["Ada", "Cass"], ["Ada", "ada"]])
def test_l1_unqualified_or_duplicate_crew_member_is_refused(crew):
    campaign = load_in_city()
    campaign.edit("Cass", kit=False)
    with assert_refused(campaign, "L1"):
        campaign.repair("Cart", by=crew)


@pytest.mark.parametrize(("rules", "max_crew"), [({}, 5), ({"max_crew": 2}, 2)])
def test_l1_crew_above_maximum_is_refused(rules, max_crew):
    campaign, crew = load_lur_asko(**rules), [f"Hand {index}" for index in range(max_crew + 1)]
    for name in crew:
        campaign.add("character", name, tn=5, competence=1)
    with assert_refused(campaign, "L1"):
        campaign.repair("Cart", by=crew)
    assert campaign.repair("Cart", by=crew[:max_crew], dice=[1]).passed


@pytest.mark.parametrize(
    ("faces", "failure"),
    [((1, 5), "structural"), ((6, 9), "mobility"), ((10, 13), "engine"), ((14, 16), "weaponry"), ((17, 20), "control")],
)
def test_l2_one_d20_selects_type_of_all_new_degrees(faces, failure):
    campaign = set_failures(load_lur_asko(), 0)
    campaign.damage("Cart", 9)
    assert get_cart(campaign).failures == {}
    campaign.damage("Cart", 1, dice=[faces[0]])
    campaign.damage("Cart", 70, dice=[faces[1]])
    assert (get_cart(campaign).damage, get_cart(campaign).failures) == (80, {failure: 8})


def test_l2_tech_injury_requires_valid_type():
    campaign = load_lur_asko()
    with assert_refused(campaign, "L2"):
        campaign.damage("Golem", 1)
    with pytest.raises(BadInput, match="engine"):
        campaign.damage("Golem", 1, type="engine")
    campaign.damage("Golem", 1, type="Hand/Arm")
    assert get_golem(campaign).injuries == {"core": 1, "hand_arm": 1}


def test_l2_damage_inconsistent_with_degrees_is_rejected():
    with pytest.raises(BadInput, match="needs 4 degrees"):
        load_lur_asko().edit("Cart", damage=40)


def test_l3_l4_damage_floor_applies_only_in_field():
    campaign = set_failures(load_lur_asko(), 41, engine=3, control=1)
    assert measure_repair(campaign, by="Bram", dice=[6]) == 5
    assert measure_repair(campaign, by="Bram", dice=[1]) == 6
    assert (get_cart(campaign).failures, get_stock(campaign)[1]) == ({"engine": 3}, 445)
    with assert_refused(campaign, "L4", "engine 3"):
        campaign.repair("Cart", by="Bram")
    campaign.travel("city")
    assert measure_repair(campaign, by="Cass", dice=[6]) == 5


@pytest.mark.parametrize(("injury", "max_intact_degree"), [("hand_arm", 3), ("mobility", 4)])
def test_l3_dismembered_tech_is_repaired_only_in_city(injury, max_intact_degree):
    campaign = load_lur_asko()
    campaign.edit("Bram", competence=9)
    campaign.damage("Golem", 5 * max_intact_degree, type=injury)
    assert not get_golem(campaign).dismembered
    campaign.damage("Golem", 5, type=injury)
    assert get_golem(campaign).dismembered
    with assert_refused(campaign, "L3"):
        campaign.repair("Golem", by="Bram")
    campaign.travel("city")
    campaign.repair("Golem", by="Bram", dice=[7])
    assert (get_golem(campaign).injuries[injury], get_golem(campaign).dismembered) == (max_intact_degree, False)


def test_l3_injury_setting_bars_only_lost_limb():
    campaign = load_lur_asko(dismemberment_bars="injury")
    campaign.edit("Bram", competence=9)
    campaign.damage("Golem", 20, type="hand_arm")
    campaign.repair("Golem", by="Bram", dice=[1])
    assert (get_golem(campaign).damage, get_golem(campaign).injuries) == (20, {"hand_arm": 4})


@pytest.mark.parametrize(
    ("place", "failures", "roller"),
    [
        ("field", {"engine": 1, "control": 1}, "Ada"),
        ("field", {"engine": 2}, "Bram"),
        ("field", {"engine": 3}, "Ada"),
        ("city", {"engine": 2}, "Ada"),
    ],
)
def test_l5_roller_has_best_tn_among_lowest_floor(place, failures, roller):
    campaign = set_failures(load_lur_asko(), 10 * sum(failures.values()) + 5, **failures)
    campaign.edit("party", place=place)
    assert campaign.repair("Cart", by=["Cass", "Bram", "Ada"]).headline.startswith(roller)


@pytest.mark.parametrize(
    ("rules", "tn", "face", "points"),
    [
        ({}, 11, 1, 15),
        ({}, 8, 8, 5),
        ({}, 8, 9, 0),
        ({}, 12, 12, 5),
        ({}, 0, 1, 0),
        ({"repair_base": 2, "repair_minutes": 60}, 8, 7, 3),
    ],
)
def test_l6_success_repairs_base_plus_margin(rules, tn, face, points):
    campaign = load_lur_asko(**rules)
    campaign.edit("Ada", tn=tn)
    assert measure_repair(campaign, by="Ada", dice=[face]) == points
    assert (get_stock(campaign), campaign.status().clock) == (
        (200, 500 - 5 * points, 50),
        rules.get("repair_minutes", 240),
    )


@pytest.mark.parametrize(
    ("rules", "dice", "points"),
    [
        ({}, [8], 8),
        ({"easing_step": 2}, [8], 11),
        ({"city_easing": 0}, [8], 7),
        ({"helper_easing": 3}, [8], 12),
        ({"easing": "dice"}, [12, 9, 7, 8], 6),
    ],
)
def test_l7_city_and_helpers_add_easing(rules, dice, points):
    campaign = load_in_city(**rules)
    assert measure_repair(campaign, by=["Ada", "Bram", "Cass"], dice=dice) == points
    entry = campaign.log().entries[-1]
    assert any("may differ" in ruling for ruling in entry.rulings)
    assert [call.command[:2] for call in entry.calls] == [("rules", "easing")]


def test_l8_insufficient_materials_repair_whole_points():
    campaign = load_lur_asko(vehicle_pounds=4)
    campaign.edit("party", vehicle_materials=15)
    assert measure_repair(campaign, by="Ada", dice=[1]) == 3
    assert get_stock(campaign) == (200, 3, 50)
    with assert_refused(campaign, "L8"):
        campaign.repair("Cart", by="Ada")


def test_l8_decimal_pounds_stay_exact():
    campaign = load_lur_asko()
    campaign.edit("party", tech_materials=0.3)
    campaign.repair("Golem", by="Ada", dice=[1])
    assert (get_golem(campaign).damage, get_stock(campaign)) == (6, (200, 500, 0))


@pytest.mark.parametrize(
    ("rules", "pounds", "price"), [({}, 4, 2), ({}, 4.5, 3), ({}, 400, 200), ({"pounds_per_coin": 5}, 11, 3)]
)
def test_l8_purchase_rounds_price_up_and_takes_no_time(rules, pounds, price):
    campaign = load_in_city(**rules)
    assert campaign.buy("tech", pounds).clock == 0
    assert get_stock(campaign) == (200 - price, 500, 50 + pounds)


def test_l8_l13_trade_without_city_or_coins_is_refused():
    campaign = load_lur_asko()
    with assert_refused(campaign, "L8"):
        campaign.buy("vehicle", 2)
    with assert_refused(campaign, "L13"):
        campaign.shop("Cart")
    campaign.travel("city")
    with assert_refused(campaign, "L8", "201 coins"):
        campaign.buy("vehicle", 401)


@pytest.mark.parametrize(
    ("remove", "expected_failures"),
    [
        ([], {"engine": 1, "mobility": 1}),
        (["mobility"], {"control": 1, "engine": 1}),
        (["mobility", "mobility", "control"], {"engine": 2}),
        (["engine", "engine", "control"], {"control": 1, "mobility": 1}),
    ],
)
def test_l9_degrees_are_removed_by_choice_then_degree_then_name(remove, expected_failures):
    campaign = set_failures(load_lur_asko(), 40, mobility=1, engine=2, control=1)
    campaign.edit("Bram", tn=7)
    campaign.repair("Cart", by="Bram", remove=remove, dice=[1])
    assert (get_cart(campaign).damage, get_cart(campaign).failures) == (29, expected_failures)


def test_l9_only_repairable_degree_is_removed():
    campaign = set_failures(load_lur_asko(), 30, engine=2, mobility=1)
    for failure_type in ("engine", "weaponry"):
        with assert_refused(campaign, "L9"):
            campaign.repair("Cart", by="Ada", remove=[failure_type])
    campaign.repair("Cart", by="Ada", dice=[8])
    assert get_cart(campaign).failures == {"engine": 2}


def test_l9_restore_removes_degrees():
    campaign = load_lur_asko()
    campaign.restore("Cart", 5, remove=["engine"])
    assert (get_cart(campaign).failures, get_stock(campaign)) == ({"control": 1, "mobility": 1}, (200, 500, 50))


def test_l10_paused_repair_rolls_only_on_completion():
    campaign = load_lur_asko()
    assert campaign.repair("Cart", by="Ada", duration="3h").rolls == ()
    assert (get_cart(campaign).progress, get_cart(campaign).usable, get_cart(campaign).damage) == (180, False, 34)
    with assert_refused(campaign, "L10"):
        campaign.repair("Cart", by="Ada", duration="61m")
    assert measure_repair(campaign, by="Cass", dice=[5]) == 5
    assert (get_cart(campaign).progress, get_cart(campaign).usable, campaign.status().clock) == (0, True, 240)


@pytest.mark.parametrize(("sizes", "easing"), [((3, 3, 3), 2), ((3, 2, 3), 1), ((1, 3, 3), 0), ((3, 3, 1), 0)])
def test_l10_paused_repair_keeps_lowest_easing(sizes, easing):
    campaign, crew = load_lur_asko(), ["Ada", "Bram", "Cass"]
    for size in sizes[:2]:
        campaign.repair("Cart", by=crew[:size], duration="1h")
    assert measure_repair(campaign, by=crew[: sizes[2]], dice=[8]) == 5 + easing
    assert measure_repair(campaign, by=crew, dice=[8]) == 7


@pytest.mark.parametrize(
    "intervening_command",
    [
        lambda campaign: campaign.edit("party", tech_materials=0),
        lambda campaign: campaign.restore("Golem", 9),
        lambda campaign: campaign.damage("Golem", 20, type="hand_arm"),
    ],
    ids=["no materials", "no damage", "dismembered"],
)
def test_l10_started_repair_can_always_finish(intervening_command):
    campaign = load_lur_asko()
    campaign.repair("Golem", by="Ada", duration="1h")
    intervening_command(campaign)
    before = get_golem(campaign).damage
    campaign.repair("Golem", by="Ada", dice=[1])
    assert (get_golem(campaign).usable, get_golem(campaign).damage) == (True, before)


def test_l11_bound_tech_requires_owner_or_deactivation():
    campaign = load_in_city()
    campaign.edit("Golem", owner="Cass")
    with assert_refused(campaign, "L11"):
        campaign.repair("Golem", by="Ada")
    with assert_refused(campaign, "L11"):
        campaign.shop("Golem")
    campaign.repair("Golem", by=["Ada", "Cass"], dice=[12])
    campaign.edit("Golem", deactivated=True)
    campaign.repair("Golem", by="Ada", dice=[9])
    campaign.shop("Golem")
    assert get_golem(campaign).damage == 0


def test_l12_worker_without_hands_is_refused():
    campaign = load_lur_asko()
    campaign.edit("Golem", body_of="Ada")
    campaign.edit("Ada", hands=0)
    for target in ("Golem", "Cart"):
        with assert_refused(campaign, "L12"):
            campaign.repair(target, by="Ada")
    campaign.edit("Ada", hands=1)
    assert campaign.repair("Golem", by="Ada", dice=[8]).passed


def test_l12_worker_with_body_in_mid_repair_is_refused_other_work():
    campaign = load_lur_asko()
    campaign.edit("Golem", body_of="Ada")
    campaign.repair("Golem", by="Bram", duration="1h")
    with assert_refused(campaign, "L12"):
        campaign.repair("Cart", by="Ada")
    assert get_work_interval(campaign.repair("Golem", by="Ada", dice=[12])) == (60, 240)


def test_l12_work_never_overlaps_repair_of_workers_body():
    campaign = load_lur_asko()
    campaign.edit("Golem", body_of="Ada")
    jobs = [("Golem", "Bram"), ("Cart", "Ada"), ("Golem", "Bram")]
    assert [campaign.repair(target, by=by, dice=[12]).work.start for target, by in jobs] == [0, 240, 480]


@pytest.mark.parametrize(
    ("rules", "order", "points", "fee", "minutes"),
    [
        ({}, {}, 34, 34, 480),
        ({}, {"points": 30}, 30, 30, 240),
        ({}, {"points": 99}, 34, 34, 480),
        ({}, {"rush": True}, 34, 68, 240),
        ({"shop_rate": 10, "shop_fee": 3, "shop_minutes": 60}, {}, 34, 102, 240),
        ({"shop_rate": 10, "rush_factor": 4}, {"rush": True}, 34, 136, 240),
    ],
)
def test_l13_order_determines_shop_fee_time_and_materials(rules, order, points, fee, minutes):
    campaign = load_in_city(**rules)
    entry = campaign.shop("Cart", **order)
    assert (entry.rolls, entry.clock, get_cart(campaign).damage) == ((), minutes, 34 - points)
    assert get_stock(campaign) == (200 - fee, 500 - 5 * points, 50)


def test_l13_refusal_reports_shortfall_and_price():
    campaign = load_in_city()
    campaign.edit("party", coins=30, vehicle_materials=145)
    with assert_refused(campaign, "L13", "short of 4 coins and 25 pounds, which cost 13 coins"):
        campaign.shop("Cart")


def test_l13_shop_orders_run_concurrently_and_end_paused_repair():
    campaign = load_in_city()
    campaign.repair("Cart", by="Ada", duration="1h")
    assert get_work_interval(campaign.shop("Cart", points=5, remove=["mobility"])) == (60, 300)
    assert get_work_interval(campaign.shop("Golem")) == (0, 240)
    assert (get_cart(campaign).usable, get_cart(campaign).failures) == (True, {"control": 1, "engine": 1})
