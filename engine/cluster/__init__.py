"""Pools whose processes run on the machines of a Dask cluster.

    crawl_pool, scan_pool ─ machines ─ remote ══ Dask's connection ══ relay ─ arrival ─ a worker or a scanner
    (in the command's process)                                 (in a Dask worker)  (in its subprocess)

To its pool, a far process is one end of a socket, as a near one is. Dask's scheduler only says which machines
there are. Nothing is sent as a Dask task, so nothing of a job can show in Dask's logs or on its dashboard.
"""
