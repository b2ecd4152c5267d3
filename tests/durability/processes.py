"""Runs Python in a subprocess, so that its resource limits and signals do not affect pytest."""

import subprocess
import sys
from textwrap import dedent


def start_script(script, *arguments):
    command = [sys.executable, "-c", dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_exit(process, timeout_seconds=120):
    """Return the exit status, stdout and stderr of `process`."""
    with process:
        try:
            stdout, stderr = process.communicate(timeout=timeout_seconds)
        finally:
            process.kill()
    return process.returncode, stdout, stderr
