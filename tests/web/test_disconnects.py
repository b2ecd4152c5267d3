"""A query is cancelled when its last client disconnects."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from blocked_analysis import BLOCKED_ARGUMENTS, AnalysisBlocker, wait_until
from sequences import load_sample
from web.clients import serve_campaign

REQUESTS = {
    "api plan": ("POST", "/api/commands/plan", json.dumps(BLOCKED_ARGUMENTS)),
    "api auto": ("POST", "/api/commands/auto", json.dumps(BLOCKED_ARGUMENTS)),
    "page plan": ("GET", "/plan/answer?checks=3", None),
    "page auto": ("POST", "/do/auto", "checks=3", {"Content-Type": "application/x-www-form-urlencoded"}),
}


@pytest.fixture
def blocker(tmp_path, monkeypatch):
    return AnalysisBlocker(tmp_path, monkeypatch)


@pytest.fixture
def connect():
    with serve_campaign(load_sample("mecha")) as connect:
        yield connect


def send_request(app_state, request_name):
    connection = HTTPConnection(urlsplit(app_state.base_url).netloc, timeout=60)
    connection.request(*REQUESTS[request_name])
    return closing(connection)


@pytest.mark.parametrize("request_name", REQUESTS)
@pytest.mark.slow
def test_disconnect_cancels_the_query_and_saves_nothing(connect, blocker, request_name):
    with send_request(connect.app_state, request_name):
        blocker.wait_until_started()
    assert connect().post_command("plan", {"checks": 1}).status_code == 200
    assert connect.app_state.service.last_entry_number == 0


@pytest.mark.slow
def test_shared_plan_continues_for_its_remaining_client(connect, blocker):
    app_state = connect.app_state
    with send_request(app_state, "api plan") as remaining_connection:
        blocker.wait_until_started()
        (job,) = app_state.analysis_pool.plan_queue.jobs
        with send_request(app_state, "api plan"):
            wait_until(lambda: job.waiter_count == 2)
        wait_until(lambda: job.waiter_count == 1)
        blocker.release()
        response = remaining_connection.getresponse()
        assert response.status == 200
        assert 0 <= json.load(response)["chance"] <= 1
