"""Joining a Ray cluster, or starting a private one, and seeing how many workers it can hold."""

import logging
import math
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import ray

from holist.core.errors import UsageError, first_line
from holist.runner.ray.addresses import LOCAL

_MOST_THREADS = 8
"""Beyond a few threads, another copy of the model does more than a wider one."""


@dataclass(frozen=True)
class Placement:
    workers: int
    cpus: int
    gpus: int
    """For each worker."""


def join_cluster(address: str) -> None:
    """A program that has called `ray.init` keeps its connection. Ray ends ours at exit."""
    if ray.is_initialized():
        return
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        if address == LOCAL:
            with on_loopback_only():
                _init(LOCAL, include_dashboard=False)
        else:
            _init(address)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise UsageError(
            f"Cannot use Ray ({first_line(error)}). Check `ray status` and --ray-address."
        ) from error
    finally:
        # Ray's own handler exits at once, with 15 for an exit code.
        if on_sigterm is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


@contextmanager
def on_loopback_only() -> Iterator[None]:
    """Nodes that are started in this block listen on, and talk to, this machine alone.

    By default Ray finds its address by a route to a public DNS server and listens there. Its API
    server asks the clouds' metadata services where it is, even with usage statistics and the
    dashboard off. No setting stops that, and holist needs nothing from that server.
    """
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _init(address: str, **options: Any) -> None:
    # Workers' output, and Ray's long notice of each death, would otherwise be mixed into the JSON
    # on standard output. `log_to_driver` stops only the first.
    ray._private.worker._worker_logs_enabled = False
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)


def live_nodes() -> list[Mapping[str, float]]:
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    return [node["Resources"] for node in nodes if node["Alive"]]


def plan_workers(nodes: Sequence[Mapping[str, float]], device: str | None) -> Placement:
    """One for each GPU, if there are any. Otherwise they share out the CPUs."""
    gpus = sum(int(node.get("GPU", 0)) for node in nodes)
    if (device or "").startswith("cuda") or (device is None and gpus):
        return Placement(gpus, cpus=0, gpus=1)
    cores = [count for node in nodes if (count := int(node.get("CPU", 0)))]
    fewest = min(cores, default=1)
    threads = fewest // math.ceil(fewest / _MOST_THREADS)
    return Placement(sum(count // threads for count in cores), cpus=threads, gpus=0)
