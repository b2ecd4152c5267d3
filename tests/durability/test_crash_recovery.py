"""A short, seeded run of the crash-recovery benchmark."""

import os
import subprocess
import sys

import pytest
from pages import ROOT


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks its writers.")
def test_a_killed_writer_loses_no_acknowledged_command_and_leaves_no_partial_one():
    # A subprocess, because forking is unsafe while other tests' threads run.
    command = [sys.executable, ROOT / "benchmarks/crash_recovery.py", "--kills", "40", "--seed", "1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "| All | 40 |" in result.stdout
