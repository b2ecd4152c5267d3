"""Eight processes and a server on one campaign."""

import pytest
from durability.processes import start_script, wait_for_exit
from durability.workload import read_checked_contents
from web.clients import serve_campaign

import repairbay

WRITER_COUNT, COMMANDS_PER_WRITER = 8, 25
WRITER_SCRIPT = f"""
    import sys
    from repairbay.cli.program import run_program

    print(flush=True)
    sys.stdin.readline()
    run_program(["repair", "Grille", "--spare"])
    statuses = [run_program(["adjust", "Tally", "--count", "1"]) for _ in range({COMMANDS_PER_WRITER})]
    sys.exit(max(*statuses, run_program(["backup", f"copies/{{sys.argv[1]}}"]), run_program(["check"])))
"""


@pytest.mark.slow
def test_concurrent_writers_lose_no_command_and_spend_the_last_spare_once(working_directory):
    (working_directory / "copies").mkdir()
    with repairbay.new("camp", game="hummel", sample=True) as campaign, serve_campaign(campaign) as connect:
        campaign.edit("Roadwheels", count=1)
        campaign.edit("Grille", dt=1)
        campaign.add("spares", "Tally", count=0, fits=["Nashorn"])
        web_client, writers = connect(), [start_script(WRITER_SCRIPT, number) for number in range(WRITER_COUNT)]
        try:
            for writer in writers:
                writer.stdout.readline()
            for writer in writers:
                print(file=writer.stdin, flush=True)
            spare_response, sent_count = web_client.post_command("repair", {"tank": "Grille", "spare": True}), 0
            while not sent_count or any(writer.poll() is None for writer in writers):
                assert web_client.post_command("adjust", {"name": "Tally", "count": 1}).status_code == 200
                sent_count += 1
        finally:
            results = [wait_for_exit(writer) for writer in writers]
    assert [status for status, _, _ in results] == [0] * WRITER_COUNT, results
    refusals = [stderr for _, _, stderr in results if stderr] + [spare_response.text] * spare_response.is_error
    assert len(refusals) == WRITER_COUNT
    assert all("No spare part in stock" in refusal for refusal in refusals)
    state, log = read_checked_contents("camp")
    assert (state.spares["Roadwheels"].count, state.spares["Tally"].count) == (
        0,
        WRITER_COUNT * COMMANDS_PER_WRITER + sent_count,
    )
    assert [entry.command[0] for entry in log].count("repair") == 1
    for number in range(WRITER_COUNT):
        _, backup_log = read_checked_contents(f"copies/{number}")
        assert len(backup_log) > COMMANDS_PER_WRITER
        assert backup_log == log[: len(backup_log)]
