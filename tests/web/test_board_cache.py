"""Cards and the timeline are cached between renders of the board, and must never be stale."""

import pytest
from sequences import generate_commands, load_sample, try_command

from repairbay.storage.seats import GM_SEAT, ONLOOKER_SEAT, Seat
from repairbay.web.app_state import AppState
from repairbay.web.pages import components, timeline
from repairbay.web.pages.page_context import PageContext
from repairbay.web.pages.templating import render_page


@pytest.mark.slow
def test_cached_board_equals_an_uncached_render(game, monkeypatch):
    campaign = load_sample(game)
    app_state = AppState(campaign)

    def render_board(seat):
        return render_page("game/board.html", PageContext(app_state.service, seat)).content

    for command in generate_commands(campaign, 1, 150):
        try_command(campaign, *command)
        for seat in (
            GM_SEAT,
            ONLOOKER_SEAT,
            Seat("New"),
            *(Seat(name, characters=(name,)) for name in app_state.service.character_names),
        ):
            cached_html = render_board(seat)
            with monkeypatch.context() as patch:
                patch.setattr(components, "_card_cache", {})
                patch.setattr(timeline, "_get_entry_cache", timeline._DowntimeEntryCache)
                patch.setattr(timeline, "_collect_intervals", timeline._collect_intervals.__wrapped__)
                assert cached_html == render_board(seat), (command, seat)
    assert any(key[0] == game for key in components._card_cache)
    app_state.close()
