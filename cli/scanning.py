"""Where the commands that search do their scanning."""

from collections.abc import Iterable

import click

from longline.cli.piping import warn
from longline.scanner.pool import Forks, Pool

cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Scan on the machines of this Dask scheduler."
)


def scanning_pool(cluster: str | None, folders: Iterable[str], workers: int | None) -> Pool:
    """It lasts as long as the command."""
    if cluster is None:
        return Forks(workers)
    from longline.engine.cluster.scan_pool import ScanPool

    pool = ScanPool(cluster, folders, lambda text: warn([text]), workers)
    return click.get_current_context().with_resource(pool)
