import pytest
from durability.workload import build_workload

import repairbay


@pytest.fixture(scope="session")
def workload_file_content(tmp_path_factory):
    directory = tmp_path_factory.mktemp("workload")
    with repairbay.new(directory / "camp", game="hummel", sample=True, seed=3) as campaign:
        for command in build_workload("hummel", directory):
            campaign.run(*command)
    return campaign.path.read_bytes()


@pytest.fixture
def path(working_directory, workload_file_content):
    """A campaign that has run the workload. It is the only file in the working directory."""
    path = working_directory / "camp.repairbay"
    path.write_bytes(workload_file_content)
    return path
