"""The README's first commands work as a user gets them. These tests install from the package index."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from pages import README, ROOT, find_code_blocks
from uv import find_uv_bin
from web.clients import ApiClient

from repairbay.core.game import list_installed_games

DEMO_COMMAND, SAMPLE_COMMANDS, TEST_COMMAND = (block.content.strip() for block in find_code_blocks(README, "sh")[:3])
# A git hook sets GIT_DIR, which would point the git commands below at the checkout.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "REPAIRBAY_", "PYTHON"))
}


def run_process(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_wheel(directory):
    run_process(find_uv_bin(), "build", "--wheel", "--out-dir", directory, cwd=ROOT)
    return next(directory.glob("*.whl"))


def create_git_repository(directory):
    """Return the pip URL of a new repository with the files of the working tree."""
    shutil.copytree(ROOT / "src", directory / "src")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, directory)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run_process(*git, *step, cwd=directory)
    return f"git+{directory.as_uri()}"


def assert_demo_serves_its_assets(program, game, directory):
    """Assert that the board renders, and that each stylesheet and script that it links to is installed."""
    command = [
        program,
        *shlex.split(DEMO_COMMAND.removeprefix("uv run repairbay")),
        game,
        "--no-browser",
        "--port",
        "0",
    ]
    with subprocess.Popen(command, cwd=directory, env=ENVIRONMENT, stdout=subprocess.PIPE, encoding="utf-8") as demo:
        try:
            base_url = next(match[0] for line in demo.stdout if (match := re.search(r"http://[\d.:]+", line)))
            with ApiClient(base_url) as client:
                board = client.get("/").text
                files = re.findall(r'"(/static/[^"]+)"', board)
                assert "/do/repair" in board
                assert f"/static/themes/{game}/theme.css" in files
                assert {client.get(file).status_code for file in files} == {200}
        finally:
            demo.kill()


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize("make_source", [build_wheel, create_git_repository])
def test_installed_copy_runs_the_demo_and_the_sample_repair(make_source, tmp_path):
    venv = tmp_path / "venv"
    run_process(find_uv_bin(), "venv", "--python", sys.executable, venv, cwd=tmp_path)
    run_process(find_uv_bin(), "pip", "install", "--python", venv, make_source(tmp_path / "source"), cwd=tmp_path)
    program = venv / ("Scripts" if os.name == "nt" else "bin") / "repairbay"

    commands = (shlex.split(line.removeprefix("uv run repairbay")) for line in SAMPLE_COMMANDS.splitlines())
    *_, repair = [run_process(program, *arguments, cwd=tmp_path) for arguments in commands]
    assert "4d10 for the repair check; rolled by Repairbay" in repair

    for game in list_installed_games():
        assert_demo_serves_its_assets(program, game, tmp_path)
        assert "Saved as" in run_process(program, "new", game, "--game", game, "--sample", cwd=tmp_path)
    assert list(venv.rglob("repairbay/py.typed"))


def test_ci_runs_the_readme_test_command():
    assert TEST_COMMAND in (ROOT / ".ci/run").read_text(encoding="utf-8").splitlines()
