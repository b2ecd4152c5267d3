"""A KeyboardInterrupt never corrupts the file or leaves a transaction open."""

import os
import signal
import sqlite3
import sys
import time
from contextlib import closing
from itertools import count

import pytest
from durability.processes import start_script, wait_for_exit

import repairbay

requires_posix = pytest.mark.skipif(os.name != "posix", reason="It sends SIGINT.")


@requires_posix
@pytest.mark.parametrize(("event", "subject"), [("import", "msgspec"), ("sqlite3.connect", "file:")])
def test_sigint_during_startup_or_a_lock_wait_exits_130_and_changes_nothing(path, event, subject):
    script = f"""
        import signal, sys, time

        def audit_hook(event, details):
            if event == {event!r} and details[0].startswith({subject!r}):
                print(flush=True)
                time.sleep(30 * (event == "import"))

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(audit_hook)
        from repairbay.cli import main

        main()
    """
    content = path.read_bytes()
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        process = start_script(script, "damage", "Bison", "1")
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        status, _, stderr = wait_for_exit(process, 20)
    assert (status, path.read_bytes()) == (130, content)
    assert stderr.strip().startswith("Interrupted.")


def run_with_interrupt(action, event_index):
    """Call `action`, and return the KeyboardInterrupt raised at its storage event number `event_index`, if any.

    Python handles signals when a function starts or a built-in returns, so those are the events.
    """
    event_indices = count()

    def profile(frame, event, _):
        is_storage_frame = frame.f_code.co_filename.endswith(("database.py", "ledger.py", "contextlib.py"))
        if is_storage_frame and event in ("call", "c_return") and next(event_indices) == event_index:
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        action()
    except KeyboardInterrupt as interrupt:
        return interrupt
    finally:
        sys.setprofile(None)
    return None


@pytest.mark.parametrize("writing", [True, False])
def test_commands_after_an_interrupt_at_any_point_are_saved(working_directory, writing):
    with repairbay.new("camp", game="lur-asko") as campaign, repairbay.open("camp") as other:
        action = (lambda: campaign.loot(coins=1)) if writing else (lambda: campaign.state)
        # A notebook keeps a reference to the last exception, as `interrupt` does.
        for event_index in count():
            interrupt = run_with_interrupt(action, event_index)
            last = campaign.loot(coins=1)
            assert other.state.party.coins == last.number, event_index
            if not interrupt:
                break
        assert event_index > 10
        assert other.check().entries == last.number
