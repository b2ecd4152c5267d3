"""A load test: thirty players on loopback roll in one campaign file, while the GM requests plans continuously.

Half roll with the page's form, and half with the JSON API. Each has an event stream open, fetches the board after each
event, and sends one roll in five twice concurrently and then a third time. It fails if a command is lost or duplicated,
if the 95th percentile latency is 100 ms or more, or if a change takes over a second to reach a page.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from threading import Event, Thread, local
from time import perf_counter, sleep
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from harness import describe_environment, format_milliseconds, format_table
from rosters import build_tank_roster, generate_tank

import repairbay
from repairbay.storage.seats import GM_SEAT, SeatStore

PLAYER_COUNT = 30
P95_TARGET_SECONDS = 0.1
PROPAGATION_TARGET_SECONDS = 1.0
# The terminal's --share would open the port to the network. This requires seat keys, but stays on loopback.
SERVER_SCRIPT = """
import sys, repairbay
from repairbay.web.server import run_server_in_thread
with run_server_in_thread(repairbay.open(sys.argv[1]), shared=True) as app_state:
    print(app_state.base_url, flush=True)
    sys.stdin.read()
"""


class RollSample(NamedTuple):
    entry_number: int
    latency_seconds: float
    completed_at: float


class SimulatedClient:
    def __init__(self, port, seat_key):
        self.port, self.headers, self.thread_local = port, {"Authorization": f"Bearer {seat_key}"}, local()
        self.latest_entry_number = 0
        self.refreshes = []  # for each fetch of the board: (the latest entry number before it, its completion time)

    def send_request(self, method, path, body=None, headers=None):
        """Reuse one connection for each thread, as a browser does."""
        if not hasattr(self.thread_local, "connection"):
            self.thread_local.connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.thread_local.connection.request(method, path, body, self.headers | (headers or {}))
        response = self.thread_local.connection.getresponse()
        assert response.status < 300, response.read()
        return response

    def post_command(self, verb, arguments, idempotency_key=""):
        body = json.dumps(arguments).encode()
        return json.load(self.send_request("POST", f"/api/commands/{verb}", body, {"Idempotency-Key": idempotency_key}))

    def post_repair(self, arguments, idempotency_key, uses_form):
        """Return the entry's number."""
        if not uses_form:
            return self.post_command("repair", arguments, idempotency_key)["number"]
        body = urlencode(arguments | {"_key": idempotency_key}).encode()
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        html = self.send_request("POST", "/do/repair", body, headers).read()
        return int(re.search(rb'href="/log/(\d+)"', html)[1])

    def read_events(self, changed_event):
        for line in self.send_request("GET", "/api/events"):
            if line.startswith(b"data: ") and line[6:7].isdigit():
                self.latest_entry_number = int(line[6:])
                changed_event.set()

    def refresh_board(self, changed_event):
        """Coalesce the changes that arrive during a fetch into the next one."""
        while changed_event.wait():
            changed_event.clear()
            entry_number = self.latest_entry_number
            self.send_request("GET", "/").read()
            self.refreshes.append((entry_number, perf_counter()))

    def open_page(self):
        changed_event = Event()
        for target in (self.read_events, self.refresh_board):
            Thread(target=target, args=(changed_event,), daemon=True).start()

    def measure_propagation(self, roll):
        """Return the seconds from the response to `roll` until this client's board showed it."""
        return next(time for number, time in self.refreshes if number >= roll.entry_number) - roll.completed_at


def run_player(client, player_number, roll_count, mean_pause_seconds):
    rng, samples = Random(player_number), []
    arguments = {"tank": f"Tank{player_number}", "by": f"Tank{player_number}"}
    with ThreadPoolExecutor(1) as executor:
        for index in range(roll_count):
            sleep(rng.uniform(0, 2 * mean_pause_seconds))
            request = (arguments, f"roll {index}", player_number % 2)
            duplicate = executor.submit(client.post_repair, *request) if index % 5 == 4 else None
            start = perf_counter()
            entry_number = client.post_repair(*request)
            samples.append(RollSample(entry_number, perf_counter() - start, perf_counter()))
            retried = [duplicate.result(), client.post_repair(*request)] if duplicate else []
            assert set(retried) <= {entry_number}, f"Retries of entry {entry_number} returned {retried}."
    return samples


def request_plans(client, stop_event):
    """Return the seconds that each plan took."""
    durations = []
    while not stop_event.is_set():
        start = perf_counter()
        client.post_command("plan", {"within": "12h", "aim": "most", "think": 10})
        durations.append(perf_counter() - start)
    return durations


def create_campaign(path, roll_count):
    """Return the seat keys, the GM's first. Each tank has enough damage that no roll is refused."""
    rng = Random(1)
    tanks = [generate_tank(rng, 0, 4) | {"max_dt": roll_count + 20, "dt": 15} for _ in range(PLAYER_COUNT)]
    roster = build_tank_roster(tanks, 1000)
    with repairbay.new(path, roster) as campaign:
        seats, names = SeatStore(campaign.database), list(roster["tank"])
        seats.create_default_seats(names)
        return [seats.create_key(name) for name in (GM_SEAT.name, *names)]


def run_load(path, roll_count, mean_pause_seconds):
    """Return the roll samples, their propagation delays to each player, and the plans' durations."""
    seat_keys, stop_event = create_campaign(path, roll_count), Event()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER_SCRIPT, path], **pipes) as server:
        port = urlsplit(server.stdout.readline().strip()).port
        gm, *players = (SimulatedClient(port, key) for key in seat_keys)
        for player in players:
            player.open_page()
        with ThreadPoolExecutor(PLAYER_COUNT + 1) as executor:
            plans_future = executor.submit(request_plans, gm, stop_event)
            try:
                sleep(2)
                futures = [
                    executor.submit(run_player, player, number, roll_count, mean_pause_seconds)
                    for number, player in enumerate(players, 1)
                ]
                rolls = [roll for future in futures for roll in future.result()]
            finally:
                stop_event.set()
        sleep(3)
    return rolls, [player.measure_propagation(roll) for player in players for roll in rolls], plans_future.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rolls", type=int, default=20, help="for each player")
    parser.add_argument("--pause", type=float, default=1.0, help="a player's mean seconds between rolls")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        path = Path(directory, "load.repairbay")
        rolls, delays, plan_durations = run_load(path, options.rolls, options.pause)
        with repairbay.open(path) as campaign:
            entries = campaign.log(since=0).entries
    stored_numbers = {roll.entry_number for roll in rolls} & {entry.number for entry in entries}
    lost_count = PLAYER_COUNT * options.rolls - len(stored_numbers)
    entry_counts = Counter(entry.given_by for entry in entries)
    duplicate_count = sum(max(count - options.rolls, 0) for count in entry_counts.values())
    latencies = [roll.latency_seconds for roll in rolls]
    p95_seconds = quantiles(latencies, n=20)[-1]
    row = {
        "Players": PLAYER_COUNT,
        "Rolls": len(rolls),
        "Lost": lost_count,
        "Duplicated": duplicate_count,
        "Median roll": format_milliseconds(median(latencies)),
        "95th percentile": format_milliseconds(p95_seconds),
        "Slowest": format_milliseconds(max(latencies)),
        "On every page: median, slowest": f"{format_milliseconds(median(delays))}, {format_milliseconds(max(delays))}",
        "Concurrent plans": f"{len(plan_durations)}, of {median(plan_durations):.1f} s",
    }
    print(format_table(list(row), [list(row.values())]))
    print(f"\nEach player pauses {options.pause:g} s on average. {describe_environment('litestar', 'uvicorn')}")
    if lost_count or duplicate_count or p95_seconds >= P95_TARGET_SECONDS or max(delays) > PROPAGATION_TARGET_SECONDS:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
