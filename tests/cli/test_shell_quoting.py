"""Printed commands can be pasted into each shell."""

import json
import shutil
import subprocess
import sys

import pytest
import shellingham

from repairbay.render.writers import shell

ARGUMENTS = [
    *("Bär", "Old Tom", "O'Brien", "Tom’s", "R&D (2)", "a,b", "a,", "3,7,1", "007", "2d", "1e3", "@home", "#3", "a;b"),  # noqa: RUF001
    *("-1", "-a.b", "--by", "--", "50%", "%PATH%", "$5", "a`b", "Go!", '3" gun', 'The "Duke"', "“Duke”", "~", "*", ""),
    *("C:\\My games\\", "\\\\server\\share", "{a}", "a|b", "^"),
]
ECHO_SCRIPT = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.fixture
def use_shell(monkeypatch):
    def set_shell(name):
        monkeypatch.setattr(shellingham, "detect_shell", lambda: (name, name))
        shell.detect_shell.cache_clear()

    yield set_shell
    shell.detect_shell.cache_clear()


@pytest.mark.parametrize(
    ("name", "program", "preamble"),
    [
        ("bash", "bash", ""),
        ("pwsh", "pwsh", "& "),
        # This setting makes PowerShell 7 pass arguments as 5.1 does.
        ("powershell", "pwsh", "$PSNativeCommandArgumentPassing = 'Legacy'; & "),
    ],
)
def test_real_shell_passes_every_argument(use_shell, tmp_path, name, program, preamble):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    use_shell(name)
    line = " ".join(map(shell.quote_argument, [sys.executable, "-c", ECHO_SCRIPT, *ARGUMENTS]))
    (script := tmp_path / "line.ps1").write_text(preamble + line, encoding="utf-8")
    assert json.loads(subprocess.check_output([program, script])) == ARGUMENTS


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("Old Tom", '"Old Tom"'),
        ("O'Brien", '"O\'Brien"'),
        ("R&D", '"R&D"'),
        ("$5!", '"$5!"'),
        ('3" & up', '"3"" & up"'),
        ("C:\\My games\\", '"C:\\My games\\\\"'),
        ("%PATH% x", '^%"PATH"^%" x"'),
        ("", '""'),
    ],
)
def test_cmd_quoting_matches_the_expected_text(use_shell, argument, expected):
    use_shell("cmd")
    assert shell.quote_argument(argument) == expected


@pytest.mark.parametrize(("platform", "expected"), [("win32", "powershell"), ("linux", "posix")])
def test_undetected_shell_falls_back_to_the_platform_default(monkeypatch, platform, expected):
    def raise_failure():
        raise shellingham.ShellDetectionFailure

    monkeypatch.setattr(shellingham, "detect_shell", raise_failure)
    monkeypatch.setattr(sys, "platform", platform)
    assert shell.detect_shell.__wrapped__() == expected


def test_results_messages_and_help_use_double_quotes(run_cli):
    run_cli("new first --game mecha --sample")
    assert '--help --campaign "my games.repairbay"' in run_cli("new 'my games' --game mecha").stdout
    option = "--campaign first"
    run_cli(f"add character Ada {option}")
    run_cli(f"""add machine "Ada's Kite" --pilot Ada --max-durability 90 {option}""")
    run_cli(f"""damage "Ada's Kite" 30 {option}""")
    assert """edit "Ada's Kite" --pilot""" in run_cli(f"remove Ada {option}").stderr
    assert """repairbay repair "Ada's Kite\"""" in run_cli(f"plan {option}").stdout
    assert '--issue "slow on ice"' in run_cli(f"loot --help {option}").stdout


@pytest.mark.parametrize("line", ["status", "new camp --game hummel", "new --help", "serve --help", "new --colour"])
def test_hints_include_uv_run(run_cli, monkeypatch, working_directory, line):
    monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    monkeypatch.setattr(sys, "prefix", str(working_directory / ".venv"))
    result = run_cli(line)
    text = (result.stdout + result.stderr).replace(".repairbay", "")
    assert text.count("uv run repairbay ") == text.count("repairbay ") > 0


def test_uv_run_names_a_project_outside_the_working_directory(monkeypatch, working_directory):
    (project := working_directory / "my clone").mkdir()
    (project / "pyproject.toml").touch()
    monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    monkeypatch.setattr(sys, "prefix", str(project / ".venv"))
    assert shell.format_command(["log"]) == f'uv run --project "{project}" repairbay log'
    monkeypatch.chdir(project)
    assert shell.format_command(["log"]) == "uv run repairbay log"
