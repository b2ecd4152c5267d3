import pytest


@pytest.fixture
def hummel_cli(run_cli):
    """Return `run_cli` in a directory that contains Hummel Quest's sample campaign."""
    run_cli("new camp --game hummel --sample")
    return run_cli
