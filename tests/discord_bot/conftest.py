import pytest
from discord_bot.fake_discord_server import redirect_discord_library
from discord_bot.harness import SNOWFLAKE_IDS, BotHarness, FakeMember


@pytest.fixture(scope="session")
def session_harness(tmp_path_factory):
    harness = BotHarness()
    with harness.run_bot(tmp_path_factory.mktemp("bot")):
        yield harness
    harness.close()


def _check_limits(harness):
    """Yield `harness` to a test, and afterwards assert that the bot violated none of Discord's limits."""
    redirect_discord_library(harness.discord.port)
    harness.discord.violations.clear()
    yield harness
    assert harness.discord.violations == []


@pytest.fixture(autouse=True)
def harness(session_harness):
    """The shared harness. It is autouse, so that discord.py can only ever connect to a fake server."""
    yield from _check_limits(session_harness)


@pytest.fixture
def isolated_harness(harness):
    """A separate fake server, without a bot."""
    isolated = BotHarness()
    yield from _check_limits(isolated)
    isolated.close()


@pytest.fixture
def member(harness):
    """Gwen, in a channel with no campaign."""
    return FakeMember(harness, "Gwen", next(SNOWFLAKE_IDS))


@pytest.fixture
def gm(member):
    """Gwen, as the GM of the Hummel Quest sample."""
    assert "Gwen is the GM here." in member("/repairbay start game:hummel sample:True").public_text
    return member


@pytest.fixture
def player(gm):
    """Pat, who plays Bison in the channel of `gm`."""
    player = gm.create_peer("Pat")
    assert player("/repairbay claim character:bison").public_text == "Pat plays Bison."
    return player
