"""The state of one server: its campaign, its authentication and the executors that run commands."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from secrets import compare_digest
from threading import Lock
from typing import Any

from repairbay.campaign import factory
from repairbay.campaign.campaign import Campaign
from repairbay.core.commands import Command
from repairbay.core.errors import Refused
from repairbay.core.game import find_game
from repairbay.core.plan_results import Plan
from repairbay.core.planning import PlanQuery, PlanQueryBase
from repairbay.core.questions import Query
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.service.preview import Preview
from repairbay.storage.database import hash_key
from repairbay.storage.seats import GM_SEAT, Seat, generate_key
from repairbay.web.demo_campaigns import DemoCampaignService
from repairbay.web.disconnects import cancel_on_disconnect
from repairbay.web.executors import BoundedExecutor

JOIN_PATH_PREFIX = "/join/"


class AppState:
    """State shared by all requests. `service` is None until a campaign is open."""

    def __init__(
        self, campaign: Campaign | None, *, shared: bool = False, base_url: str = "", campaign_directory: Path = Path()
    ) -> None:
        self.is_shared = shared  # every request must carry a seat's key
        self.base_url = base_url  # without a trailing slash
        self.campaign_directory = campaign_directory  # receives new campaign files
        self.service: CampaignService | None = None
        self.is_demo = False
        self.demo_services: dict[str, DemoCampaignService] = {}  # by game name
        self.is_closing = False
        self.gm_key = generate_key()  # valid from the start, and stored once a campaign is open
        self.analysis_pool = AnalysisProcessPool()
        # SQLite serializes writes anyway, and a single thread applies them in order of arrival.
        self.database_executor = ThreadPoolExecutor(1)
        self._plan_executor = BoundedExecutor()
        self._odds_executor = BoundedExecutor()
        self._preview_executor = BoundedExecutor()
        self._service_lock = Lock()
        self._refreshed_keys: set[str] = set()
        if campaign:
            self._activate_service(CampaignService(campaign, self.analysis_pool))

    def _activate_service(self, service: CampaignService) -> None:
        if self.is_shared:
            with service.campaign.database.transaction(writing=True):
                service.seats.create_default_seats(service.character_names)
                service.seats.add_key(GM_SEAT.name, self.gm_key)
        self.service = service

    def create_campaign(self, name: str, roster: Any, game: str | None, sample: bool) -> Campaign:
        """Create the file `name` in `campaign_directory` and serve it. Raise `Refused` if a campaign is open."""
        with self._service_lock:
            if self.service:
                raise Refused("", "A campaign is open already. To start another, serve a folder that has none.")
            path = self.campaign_directory / f"{name}{factory.SUFFIX}"
            campaign = factory.new(path, roster, game=game, sample=sample)
            self._activate_service(CampaignService(campaign, self.analysis_pool))
            return campaign

    def switch_to_demo(self, game: str) -> None:
        """Serve the sample campaign of `game`. Exactly the GM keys that were valid before stay valid."""
        game_name = find_game(game).name
        with self._service_lock:
            if game_name not in self.demo_services:
                self.demo_services[game_name] = DemoCampaignService(game_name, self.analysis_pool)
            demo_service = self.demo_services[game_name]
            if self.is_shared and self.service:
                demo_service.seats.create_default_seats(demo_service.character_names)
                demo_service.copy_gm_keys(self.service)
                self.service = demo_service
            else:
                self._activate_service(demo_service)

    def require_service(self) -> CampaignService:
        if self.service is None:
            raise Refused("", "No campaign is open yet. Start one first.")
        return self.service

    def authenticate_key(self, key: str | None) -> Seat | None:
        """Return the seat that `key` belongs to, or None.

        On an unshared server every request is the GM's. On a shared one, this call blocks on the database.
        """
        if not self.is_shared:
            return GM_SEAT
        if key is None:
            return None
        if self.service is None:
            return GM_SEAT if compare_digest(hash_key(key), hash_key(self.gm_key)) else None
        seat = self.service.seats.find_seat_by_key(key)
        # A refresh protects the key from eviction. It is a write, so it is done once per process.
        if seat and key not in self._refreshed_keys:
            self._refreshed_keys.add(key)
            self.service.seats.refresh_key(key)
        return seat

    def build_join_url(self, key: str) -> str:
        return f"{self.base_url}{JOIN_PATH_PREFIX}{key}"

    async def execute_command(self, seat: Seat, command: Command, idempotency_key: str | None = None) -> Any:
        """Execute `command` for `seat`. A query waits in its own executor, and is cancelled if the client leaves."""
        execute = self.require_service().execute_command
        if isinstance(command, Query):
            executor = self._plan_executor if isinstance(command, PlanQueryBase) else self._odds_executor
            with cancel_on_disconnect() as cancellation:
                return await executor.run_task(execute, seat, command, idempotency_key, cancellation)
        return await self.run_in_database_thread(execute, seat, command, idempotency_key)

    async def compute_plan_steps(self, seat: Seat, query: PlanQuery) -> Plan:
        """Return the plan for `query` without waiting for its outlook. It is cancelled if the client leaves."""
        compute = self.require_service().compute_plan_steps
        with cancel_on_disconnect() as cancellation:
            return await self._plan_executor.run_task(compute, seat, query, cancellation)

    async def preview_move(self, seat: Seat, move: Command) -> Preview:
        return await self._preview_executor.run_task(self.require_service().preview_move, seat, move)

    async def run_in_database_thread[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function`, which must be quick, in the database thread. Page renders and queries never use it."""
        return await asyncio.get_running_loop().run_in_executor(self.database_executor, function, *arguments)

    def begin_shutdown(self) -> None:
        """End the event streams and cancel analysis, so that every open request can finish."""
        self.is_closing = True
        self.analysis_pool.close()

    def close(self) -> None:
        self.begin_shutdown()
        self.database_executor.shutdown(cancel_futures=True)
        for service in filter(None, {self.service, *self.demo_services.values()}):
            service.campaign.close()
