"""Sharing, capacity and cancellation of jobs in a worker process."""

import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from blocked_analysis import wait_until

from repairbay.core.errors import Busy, Cancelled
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.analysis_queue import AnalysisQueue
from repairbay.service.campaign_service import CampaignService
from repairbay.service.cancellation import CancellationToken
from repairbay.storage.seats import GM_SEAT

BLOCKING_JOB = partial(time.sleep, 600)


@pytest.fixture
def queue():
    with closing(AnalysisQueue(capacity=2)) as queue:
        yield queue


@pytest.fixture
def submit_job(queue):
    """A function that starts a waiter in a thread, and returns its future and its cancellation token."""

    def start_waiter(key, function):
        def count_waiters():
            return sum(job.waiter_count for job in queue.jobs if job.key == key)

        token, previous_count = CancellationToken(), count_waiters()
        future = threads.submit(queue.run_job, key, function, token)
        wait_until(lambda: count_waiters() > previous_count)
        return future, token

    with ThreadPoolExecutor(8) as threads, closing(queue):
        yield start_waiter


def test_equal_keys_share_a_job_and_capacity_is_enforced(queue, submit_job):
    futures = [submit_job(key, BLOCKING_JOB)[0] for key in ("first", "second", "first")]
    assert [job.waiter_count for job in queue.jobs] == [2, 1]
    with pytest.raises(Busy, match="Too many"):
        queue.run_job("third", BLOCKING_JOB, CancellationToken())
    queue.close()
    assert [type(future.exception()) for future in futures] == [Busy] * 3
    with pytest.raises(Busy, match="stopping"):
        queue.run_job("first", BLOCKING_JOB, CancellationToken())


def test_cancelling_a_running_job_kills_its_worker_and_keeps_queued_jobs(queue, submit_job):
    old_pid = queue.run_job("pid", os.getpid, CancellationToken())
    running, token = submit_job("running", BLOCKING_JOB)
    queued, _ = submit_job("queued", os.getpid)
    wait_until(queue.jobs[0].future.running)
    token.cancel("Disconnected.")
    assert isinstance(running.exception(), Cancelled)
    assert queued.result(60) != old_pid
    wait_until(lambda: old_pid not in [child.pid for child in multiprocessing.active_children()])


def test_a_cancelled_queued_job_frees_capacity_and_never_runs(submit_job, tmp_path):
    _, running_token = submit_job("running", BLOCKING_JOB)
    queued, token = submit_job("queued", (tmp_path / "ran").touch)
    token.cancel("Disconnected.")
    assert isinstance(queued.exception(), Cancelled)
    last, _ = submit_job("last", partial(abs, -7))
    running_token.cancel("Disconnected.")
    assert last.result(60) == 7
    assert not (tmp_path / "ran").exists()


def test_auto_cancelled_after_its_analysis_is_not_saved(hummel_campaign, monkeypatch):
    token = CancellationToken()
    with closing(AnalysisProcessPool()) as analysis_pool:
        run_analysis = analysis_pool.run_analysis
        monkeypatch.setattr(
            analysis_pool, "run_analysis", lambda *arguments: (run_analysis(*arguments), token.cancel("Too late."))[0]
        )
        service = CampaignService(hummel_campaign, analysis_pool)
        with pytest.raises(Cancelled, match="Too late"):
            service.execute_command(GM_SEAT, service.parse_command("auto", {"within": "30m"}), "key", token)
    assert service.last_entry_number == 0
