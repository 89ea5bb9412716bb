import pytest

from tests.clusters import Cluster


@pytest.fixture(scope="session")
def steady(tmp_path_factory):
    """A cluster of two machines that tests share. They leave it as they found it."""
    cluster = Cluster(tmp_path_factory.mktemp("steady"), settings={"DASK_LOGGING__DISTRIBUTED": "debug"})
    try:
        cluster.machines = cluster.add(2)
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def new_cluster(tmp_path):
    """new_cluster(protocol=, settings=) starts a scheduler with no machines."""
    clusters = []

    def start(**options):
        (tmp_path / "cluster").mkdir()
        clusters.append(Cluster(tmp_path / "cluster", **options))
        return clusters[-1]

    yield start
    for cluster in clusters:
        cluster.stop()
