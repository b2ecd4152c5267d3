"""Slow requests do not block writes, and the server's workers stop with it."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

from sequences import load_sample
from web.clients import REPAIR_ARGUMENTS, serve_campaign

from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.web.api import openapi
from repairbay.web.executors import MAX_PENDING_TASKS


def test_full_plan_executor_rejects_plans_but_not_moves_or_odds(local_client, monkeypatch):
    plan_started, release_event = Semaphore(0), Event()

    def block_plans(_pool, query, _state, _cancellation):
        if query.verb == "plan":
            plan_started.release()
            release_event.wait(30)
        return {}

    monkeypatch.setattr(AnalysisProcessPool, "run_analysis", block_plans)
    with ThreadPoolExecutor(MAX_PENDING_TASKS) as executor:
        futures = [executor.submit(local_client.post_command, "plan") for _ in range(MAX_PENDING_TASKS)]
        try:
            assert all(plan_started.acquire(timeout=30) for _ in futures)
            assert local_client.post_command("plan").status_code == 429
            assert local_client.post_command("repair", REPAIR_ARGUMENTS).status_code == 200
            assert local_client.post_command("odds", REPAIR_ARGUMENTS).status_code == 200
            assert not any(future.done() for future in futures)
        finally:
            release_event.set()
    assert {future.result().status_code for future in futures} == {200}


def test_blocked_read_request_does_not_delay_writes(local_client, monkeypatch):
    started_event, release_event = Event(), Event()

    def block_rendering(*_arguments):
        started_event.set()
        release_event.wait(30)
        return {}

    monkeypatch.setattr(openapi, "build_openapi_document", block_rendering)
    with ThreadPoolExecutor(1) as executor:
        read_future = executor.submit(local_client.get, "/api/openapi.json")
        assert started_event.wait(30)
        assert local_client.post_command("repair", REPAIR_ARGUMENTS).status_code == 200
        assert local_client.post("/api/seats", json={"name": "Ann"}).status_code == 200
        assert not read_future.done()
        release_event.set()


def test_stopped_server_leaves_no_child_process():
    initial_children = set(multiprocessing.active_children())
    with serve_campaign(load_sample("hummel")) as connect:
        assert connect().post_command("odds", REPAIR_ARGUMENTS).status_code == 200
        assert set(multiprocessing.active_children()) - initial_children
    assert set(multiprocessing.active_children()) <= initial_children
