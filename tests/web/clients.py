"""A test server, and HTTP clients for it."""

from contextlib import ExitStack, contextmanager

import httpx

from repairbay.web.server import run_server_in_thread

REPAIR_ARGUMENTS = {"tank": "Grille", "by": "Bison"}


class ApiClient(httpx.Client):
    """A client that sends `key`, if there is one, as a bearer token."""

    def __init__(self, base_url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=base_url, headers=headers, trust_env=False, verify=False, timeout=30)

    def post_command(self, verb, arguments=None, idempotency_key=None, **headers):
        headers |= {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return self.post(f"/api/commands/{verb}", json=arguments or {}, headers=headers)

    @contextmanager
    def stream_events(self):
        """Yield an iterator of the server-sent events, as (name, data) pairs."""
        with self.stream("GET", "/api/events") as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            yield _parse_events(response.iter_lines())


def _parse_events(lines):
    event_name = "message"
    for line in lines:
        field, _, value = line.partition(": ")
        if field == "event":
            event_name = value
        elif field == "data":
            yield event_name, value
            event_name = "message"


@contextmanager
def serve_campaign(campaign, **options):
    """Serve `campaign`, and yield `connect(seat_name)`, which returns a client authenticated as that seat.

    Without `seat_name` the client has no key. `connect.app_state` is the server's state.
    """
    with run_server_in_thread(campaign, **options) as app_state, ExitStack() as clients:

        def connect(seat_name=None):
            key = app_state.gm_key if seat_name == "GM" else seat_name and app_state.service.seats.create_key(seat_name)
            return clients.enter_context(ApiClient(app_state.base_url, key))

        connect.app_state = app_state
        yield connect
