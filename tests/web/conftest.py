import pytest
from sequences import load_sample
from web.clients import serve_campaign


@pytest.fixture
def local_client():
    """A client of an unshared server, on which every request is the GM's."""
    with serve_campaign(load_sample("hummel")) as connect:
        yield connect()


@pytest.fixture
def connect_shared():
    """The `connect` function of a shared server."""
    with serve_campaign(load_sample("hummel"), shared=True) as connect:
        yield connect
