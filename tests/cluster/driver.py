"""The program that the tests run, so that Ray's handlers and processes stay out of pytest."""

import json
import os
import signal
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import ray
from ray.cluster_utils import Cluster

from holist.backends.hf.options import LocalOptions
from holist.backends.registry import connect_all
from holist.core.candidates import Candidate
from holist.core.errors import HolistError
from holist.core.evaluation import Category
from holist.core.models.requests import Generate, Prompt, Reply
from holist.core.progress import Progress
from holist.runner.ray.cluster import join_cluster, on_loopback_only
from holist.runner.ray.executor import on_ray
from holist.runner.ray.pool import Pool
from holist.runner.ray.worker import Blueprint
from holist.runner.run import Settings, run_evaluations
from holist.scenarios.targets import resolve_targets


def own_processes():
    """This one and those that it has started, each with its `info`."""
    import psutil  # Ray brings it along.

    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.info = process.as_dict(["name", "status", "cmdline", "net_connections"], [])
            yield process


def network_use():
    processes = [process.info for process in own_processes()]
    connections = [each for process in processes for each in process["net_connections"]]
    hosts = {end.ip for each in connections for end in (each.laddr, each.raddr) if end}
    return {
        "hosts": sorted({host.removeprefix("::ffff:") for host in hosts}),
        "api_server": any("dashboard.py" in " ".join(each["cmdline"]) for each in processes),
    }


class Saboteur(Progress):
    """Takes away a node for good, and later kills the worker that is left."""

    def __init__(self, cluster, node):
        self.cluster, self.node = cluster, node
        self.done, self.killed = 0, []

    @contextmanager
    def task(self, description, total):
        def advance(amount):
            self.done += amount
            if not self.killed:
                self.network = network_use()
                self.cluster.remove_node(self.node, allow_graceful=False)
                self.killed.append("node")
            elif len(self.killed) == 1 and self.done > total / 3:
                for process in own_processes():
                    name, status = process.info["name"], process.info["status"]
                    if name.startswith("ray::Worker") and status != "zombie":
                        process.send_signal(signal.SIGKILL)
                        self.killed.append("worker")

        yield advance


def evaluate(model, out, *targets):
    with on_loopback_only():
        # A dead node is otherwise noticed only after about half a minute.
        config = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        head = {"num_cpus": 0, "include_dashboard": False, "_system_config": config}
        cluster = Cluster(initialize_head=True, head_node_args=head)
        try:
            nodes = [cluster.add_node(num_cpus=1) for _ in range(2)]
            saboteur = Saboteur(cluster, nodes[0])
            categories = [Category.ACCURACY, Category.ROBUSTNESS, Category.EFFICIENCY]
            results = run_evaluations(
                resolve_targets(targets, {}),
                [Candidate(m.info.label, m) for m in on_ray(connect_all([model]), cluster.address)],
                Settings(Path(out), categories, progress=saboteur),
            )
        finally:
            ray.shutdown()
            cluster.shutdown()
    return {"killed": saboteur.killed, **saboteur.network, **results.to_dict()}


@dataclass(frozen=True)
class Fragile:
    """A blueprint, and its model, whose process dies on some prompts."""

    folder: Path
    label = "fragile"
    options = LocalOptions()
    computed_tokens = 0

    def build(self):
        with (self.folder / "loads").open("a") as file:
            file.write("x")
        return self

    def run(self, requests):
        for position, request in enumerate(requests):
            text, died = request.prompt.input, self.folder / "died"
            if text == "always" or (text == "once" and not died.exists()):
                died.touch()
                # The replies so far must have time to leave.
                time.sleep(1)
                os.kill(os.getpid(), signal.SIGKILL)
            with (self.folder / "computed").open("a") as file:
                file.write(f"{text} ")
            time.sleep(0.15)
            yield position, Reply(text.upper())


def misbehave(model, folder):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    join_cluster("local")
    report = {"kept_sigterm": signal.getsignal(signal.SIGTERM) is signal.default_int_handler}

    def ask(blueprint, *jobs):
        pool = Pool(blueprint)
        try:
            for texts in jobs:
                requests = [Generate(Prompt(text), 1) for text in texts]
                replies = pool.run(requests, [list(range(len(texts)))])
                yield [[position, reply.text or reply.error] for position, reply in replies]
        finally:
            report.update(network_use())
            pool.close()

    jobs = [["a", "b"], ["c", "once", "d"], ["always", "e"]]
    report["replies"] = list(ask(Fragile(Path(folder)), *jobs))
    try:
        list(ask(replace(Blueprint.of(*connect_all([model])), identity="other"), ["a"]))
    except HolistError as error:
        report["refusal"] = str(error)
    return report


if __name__ == "__main__":
    print(json.dumps({"evaluate": evaluate, "misbehave": misbehave}[sys.argv[1]](*sys.argv[2:])))
