"""The commands that serve the web table. Their imports are lazy, so that other commands start quickly."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy import webbrowser
lazy from threading import Thread

import click
lazy import segno

from repairbay.campaign.campaign import Campaign
from repairbay.cli.context import build_shared_options, get_cli_context, print_json
from repairbay.cli.examples import ExampleCommand
from repairbay.core.game import find_game, list_installed_games
from repairbay.core.text import escape_unprintable, listing
from repairbay.render.writers.shell import format_command
lazy from repairbay.web.app_state import AppState
lazy from repairbay.web.server import LOOPBACK_ADDRESS, WebServer, create_listener

GAME_NAMES = sorted(list_installed_games())


def _add_server_options(command: Callable[..., None]) -> Callable[..., None]:
    share_help = "Let in phones on this network, each with its own link."
    port_help = "By default, the first free one from 8642."
    command = click.option("--share", is_flag=True, help=share_help)(command)
    command = click.option("--no-browser", is_flag=True, help="Only print the address.")(command)
    return click.option("--port", type=click.IntRange(0, 65535), metavar="N", help=port_help)(command)


@click.command(cls=ExampleCommand, params=build_shared_options(), example="serve --share")
@_add_server_options
@click.pass_context
def serve(context: click.Context, /, **options: Any) -> None:
    """Open the campaign in the browser, or start one there."""
    cli_context = get_cli_context(context)
    if cli_context.has_campaign:
        introduction = f"Each change is saved in {escape_unprintable(str(cli_context.campaign.path))}."
        _run_server(cli_context.campaign, introduction, cli_context.as_json, **options)
    else:
        _run_server(None, "This folder has no campaign yet. Start one in the browser.", cli_context.as_json, **options)


@click.command(
    cls=ExampleCommand,
    params=build_shared_options(with_campaign=False),
    help=f"Try a sample campaign in the browser. It is saved only if you keep it there.\n\n"
    f"GAME is {listing(GAME_NAMES, 'or')}. Without it, the browser offers them all.",
    example=f"demo {max(GAME_NAMES, default='GAME')}",
)
@click.argument(
    "game",
    required=False,
    shell_complete=lambda _, __, prefix: [name for name in GAME_NAMES if name.startswith(prefix)],
)
@_add_server_options
@click.pass_context
def demo(context: click.Context, /, game: str | None, **options: Any) -> None:
    def configure_app(app_state: AppState) -> None:
        app_state.is_demo = True
        if game:
            app_state.switch_to_demo(game)

    introduction = f"This is a sample of {find_game(game).title}." if game else "Choose a game's sample in the browser."
    introduction += f" It is not kept unless you ask there.\nFor a campaign of your own: {format_command(['serve'])}"
    _run_server(None, introduction, get_cli_context(context).as_json, configure_app, **options)


def _run_server(
    campaign: Campaign | None,
    introduction: str,
    as_json: bool,
    configure_app: Callable[[AppState], None] | None = None,
    *,
    port: int | None,
    no_browser: bool,
    share: bool,
) -> None:
    with create_listener(port, share) as listener:
        server = WebServer(campaign, listener, shared=share, campaign_directory=Path())
        server.install_stop_handlers()
        app_state = server.app_state
        if configure_app:
            configure_app(app_state)
        gm_url = app_state.build_join_url(app_state.gm_key) if share else f"{app_state.base_url}/"
        player_links = _create_player_links(app_state)
        if as_json:
            print_json({"address": app_state.base_url, "gm": gm_url, "links": player_links})
        else:
            click.echo(introduction)
            _print_links(player_links)
            if share and LOOPBACK_ADDRESS in app_state.base_url:
                click.echo("\nThis computer is on no network, so nobody else can reach it. Join one, and start again.")
            click.echo(f"\nThe GM's link, to keep to yourself: {gm_url}" if share else f"\nThe table is at {gm_url}")
            click.echo("Keep this window open. Ctrl-C stops it.")
        # On Linux without a display, `webbrowser` would start a text browser in this terminal.
        has_desktop = not Path("/proc/sys").exists() or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)
        if has_desktop and not no_browser:
            Thread(target=webbrowser.open, args=(gm_url,), daemon=True).start()
        server.run_until_stopped()


def _create_player_links(app_state: AppState) -> dict[str, str]:
    if not (app_state.is_shared and app_state.service):
        return {}
    seats = app_state.service.seats
    with app_state.service.campaign.database.transaction(writing=True):
        return {
            name: app_state.build_join_url(seats.create_key(name))
            for name, seat in seats.get_seats().items()
            if seat.role != "gm"
        }


def _print_links(links: dict[str, str]) -> None:
    for name, link in links.items():
        click.echo(f"\n{escape_unprintable(name)}: {link}")
        segno.make_qr(link).terminal(compact=True, border=2)
