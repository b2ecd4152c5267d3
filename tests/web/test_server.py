"""The `serve` and `demo` commands, the listening socket and shutdown."""

import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import ifaddr
import pytest
from web.clients import REPAIR_ARGUMENTS, ApiClient

from repairbay.web import server

pytestmark = pytest.mark.usefixtures("working_directory")


@contextmanager
def start_cli_server(*arguments):
    """Run the CLI with `arguments`, and yield the process and its startup output."""
    command = [sys.executable, "-m", "repairbay", *arguments, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            output = ""
            while not output.endswith(("stops it.\n", "\n}\n")):
                line = process.stdout.readline()
                assert line, process.stderr.read()
                output += line
            yield process, output
        finally:
            process.kill()


def to_loopback_url(link):
    return f"http://127.0.0.1:{urlsplit(link).port}"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to another process")
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_demo_stops_cleanly_with_open_requests_and_writes_no_file(working_directory, stop_signal):
    with start_cli_server("demo", "hummel") as (process, output), ThreadPoolExecutor() as executor:
        assert "not kept" in output
        with ApiClient(re.search(r"http://127.0.0.1:\d+", output)[0]) as client, client.stream_events() as stream:
            next(stream)
            assert client.post_command("odds", REPAIR_ARGUMENTS).status_code == 200
            plan_future = executor.submit(client.post_command, "plan", {"within": "3d", "aim": "most", "think": 600})
            client.post_command("repair", REPAIR_ARGUMENTS)
            assert next(stream) == ("message", "1")
            process.send_signal(stop_signal)
            assert process.communicate(timeout=30) == ("", "")
            assert (process.returncode, list(stream)) == (0, [])
            assert plan_future.result().status_code in (200, 429)
    assert list(working_directory.iterdir()) == []


@pytest.mark.slow
def test_serve_without_a_campaign_can_create_one(run_cli):
    with start_cli_server("serve", "--json") as (_, output), ApiClient(json.loads(output)["address"]) as client:
        client.post("/api/campaign", json={"game": "hummel", "sample": True})
    assert "Bison" in run_cli("status").stdout


@pytest.mark.slow
def test_share_prints_a_link_for_each_seat(run_cli):
    run_cli("new evening --game hummel --sample")
    with start_cli_server("serve", "--share") as (_, output):
        links = dict(re.findall(r"^(.+): (http\S+)$", output, re.MULTILINE))
        assert list(links) == ["Bison", "Grille", "Nashorn", "Onlookers", "The GM's link, to keep to yourself"]
        assert len(re.findall(r"/join/\w+\n█", output)) == 4
        with ApiClient(to_loopback_url(links["Bison"])) as client:
            assert client.post_command("status").status_code == 401
            client.get(urlsplit(links["Bison"]).path)
            assert client.post_command("repair", REPAIR_ARGUMENTS).json()["given_by"] == "Bison"


def test_port_in_use_is_reported_if_explicit_and_skipped_if_default(run_cli, monkeypatch):
    with server.create_listener(0, shared=False) as listener:
        address, port = listener.getsockname()
        assert address == "127.0.0.1"
        assert listener.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        result = run_cli(f"demo --no-browser --port {port}")
        assert (result.exit_status, result.stdout) == (2, "")
        assert f"Port {port} is in use" in result.stderr
        monkeypatch.setattr(server, "DEFAULT_PORTS", [port, 0])
        with server.create_listener(None, shared=False) as fallback_listener:
            assert fallback_listener.getsockname()[1] != port


def test_unreadable_or_missing_campaign_is_an_error(run_cli, working_directory):
    (working_directory / "cut.repairbay").write_text("not a campaign, but long enough to have a header" * 3)
    assert "not a Repairbay campaign" in run_cli("serve").stderr
    assert "no campaign file missing" in run_cli("serve --campaign missing").stderr


def test_network_addresses_are_ranked_without_opening_a_socket(monkeypatch):
    addresses_by_adapter = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth0": "10.0.0.7",
        "eth1": "169.254.3.3",
        "wlan0": "192.168.1.5",
    }
    adapters = [
        ifaddr.Adapter(name, name, [ifaddr.IP(address, 24, name)]) for name, address in addresses_by_adapter.items()
    ]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    monkeypatch.delattr(socket, "socket")
    assert server.list_network_addresses() == ["192.168.1.5", "10.0.0.7", "172.17.0.1"]


def test_status_command_does_not_import_the_web_server(run_cli):
    run_cli("new evening --game hummel --sample")
    command = [sys.executable, "-X", "importtime", "-m", "repairbay", "status"]
    import_log = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    assert "repairbay.cli.commands.serve" in import_log
    assert re.findall(r"repairbay\.web|litestar|uvicorn|segno|asyncio", import_log) == []
