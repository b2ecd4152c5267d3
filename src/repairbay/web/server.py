"""The listening socket, and the uvicorn server with its startup and shutdown."""

import asyncio
import errno
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Address
from pathlib import Path
from threading import Thread
from time import sleep

import ifaddr
import uvicorn

from repairbay.campaign.campaign import Campaign
from repairbay.core.errors import BadInput
from repairbay.core.messages import OptionRef
from repairbay.web.app import create_app
from repairbay.web.app_state import AppState
from repairbay.web.executors import PriorityExecutor

DEFAULT_PORTS = range(8642, 8662)  # tried in order, so that join URLs usually survive a restart
GRACEFUL_SHUTDOWN_SECONDS = 2  # trades a prompt exit against letting open requests finish
CONNECTION_KEEP_ALIVE_SECONDS = 60  # trades idle sockets against a reconnection before each tap
# A write releases the GIL at each SQLite call, and then waits up to this long for the thread that renders pages.
# A shorter interval lowers write latency, and costs more context switches.
GIL_SWITCH_INTERVAL_SECONDS = 0.001
LOOPBACK_ADDRESS = "127.0.0.1"
VIRTUAL_ADAPTER_PREFIXES = (
    *("docker", "br-", "bridge", "veth"),
    *("vir", "vbox", "vmnet", "vmware", "hyper-v"),
    *("tun", "utun", "tailscale"),
)


def create_listener(port: int | None, shared: bool) -> socket.socket:
    """Listen on `port`, or the first free default port: on all interfaces if `shared`, and otherwise on loopback."""
    for candidate_port in DEFAULT_PORTS if port is None else [port]:
        try:
            listener = socket.create_server(("" if shared else LOOPBACK_ADDRESS, candidate_port))
            # asyncio does not set this on a supplied socket. Without it, Nagle's algorithm delays each body by 40 ms.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return listener
        except OSError as error:
            reason = "is in use, perhaps by another Repairbay" if error.errno == errno.EADDRINUSE else "is not allowed"
    raise BadInput(t"Port {candidate_port} {reason}. Choose another with {OptionRef('port')}.")


def list_network_addresses() -> list[str]:
    """Return the local adapters' IPv4 addresses, the likeliest to be reachable from a phone first. Nothing is sent."""
    is_virtual_by_address = {
        IPv4Address(adapter_ip.ip): adapter.nice_name.lower().startswith(VIRTUAL_ADAPTER_PREFIXES)
        for adapter in ifaddr.get_adapters()
        for adapter_ip in adapter.ips
        if adapter_ip.is_IPv4
    }

    def rank_address(address: IPv4Address) -> tuple[bool, bool, bool]:
        return is_virtual_by_address[address], not address.is_private, not str(address).startswith("192.168.")

    addresses = sorted(is_virtual_by_address, key=rank_address)
    return [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]


class WebServer(uvicorn.Server):
    """Serves `campaign` on `listener`, and closes the campaign when it stops."""

    def __init__(
        self, campaign: Campaign | None, listener: socket.socket, *, shared: bool, campaign_directory: Path
    ) -> None:
        self._listener = listener
        bound_address, self.port = listener.getsockname()
        network_addresses = [] if bound_address == LOOPBACK_ADDRESS else list_network_addresses()
        base_url = f"http://{next(iter(network_addresses), LOOPBACK_ADDRESS)}:{self.port}"
        self.app_state = AppState(campaign, shared=shared, base_url=base_url, campaign_directory=campaign_directory)
        config = uvicorn.Config(
            create_app(self.app_state),
            access_log=False,  # the path of a join URL contains a key
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=CONNECTION_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=GRACEFUL_SHUTDOWN_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_default_executor(PriorityExecutor(self.app_state.database_executor))
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.app_state.begin_shutdown()
        await super().shutdown(sockets)

    def install_stop_handlers(self) -> None:
        """Make SIGINT and SIGTERM exit normally. uvicorn raises the signal again after it has shut down."""
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, self.handle_exit)

    def run_until_stopped(self) -> None:
        previous_interval = sys.getswitchinterval()
        sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
        try:
            self.run([self._listener])
        finally:
            sys.setswitchinterval(previous_interval)
            self.app_state.close()


@contextmanager
def run_server_in_thread(
    campaign: Campaign | None, *, shared: bool = False, campaign_directory: Path = Path(), port: int = 0
) -> Iterator[AppState]:
    """Serve `campaign` from a thread, and close it on exit. The server listens on loopback even if `shared`."""
    server = WebServer(campaign, create_listener(port, False), shared=shared, campaign_directory=campaign_directory)
    thread = Thread(target=server.run_until_stopped)
    thread.start()
    try:
        while thread.is_alive() and not server.started:
            sleep(0.005)
        yield server.app_state
    finally:
        server.should_exit = True
        thread.join()
