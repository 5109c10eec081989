"""How many `last_operation` polls a broker answers in a second."""

import base64
import hashlib
import json
import os
import re
import statistics
import subprocess
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from bench.contenders import PEERS, Lastop
from bench.control_plane import BROKER_NAMESPACE, control_plane
from bench.population import copies, originals
from bench.process import BenchError, Process
from bench.report import Row, against
from bench.sizes import Scale
from harness.api import Object
from harness.operator import free_port


def _as_brokered(instance: Object) -> Object:
    """As the broker API would have stored it."""
    id, metadata = instance["status"]["id"], instance["metadata"]
    metadata["name"] = f"osb-{hashlib.sha256(id.encode()).hexdigest()[:32]}"
    metadata |= {"namespace": BROKER_NAMESPACE, "labels": {"lastop.dev/origin": "broker-api"}}
    instance["spec"]["externalID"] = id
    return instance


def _path(instance: Object) -> str:
    ticket = f"apply-{instance['metadata']['uid'][:8]}-1"
    return f"/v2/service_instances/{instance['status']['id']}/last_operation?operation={ticket}"


def _ask(port: int, headers: dict[str, str], path: str) -> Object:
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return dict(json.load(reply))


def _rate(port: int, headers: dict[str, str], paths: Path, seconds: int) -> float:
    command = ["wrk", "-t1", "-c64", f"-d{seconds}", f"-s{PEERS / 'polls.lua'}"]
    command += [f"-H{name}: {value}" for name, value in headers.items()]
    output = subprocess.check_output([*command, f"http://127.0.0.1:{port}", str(paths)], text=True)
    if "Non-2xx" in output:
        raise BenchError(f"a broker refused polls:\n{output}")
    return float(re.findall(r"Requests/sec:\s*(\S+)", output)[0])


def polls(scale: Scale) -> Iterator[Row]:
    instances = [*map(_as_brokered, copies(originals().settled, scale(1000)))]
    with control_plane() as plane:
        plane.store(instances)
        paths, descriptions = plane.home / "paths", plane.home / "descriptions.json"
        paths.write_text("".join(f"{_path(instance)}\n" for instance in instances))
        words = {i["status"]["id"]: i["status"]["lastOperation"]["description"] for i in instances}
        descriptions.write_text(json.dumps(words))

        port = free_port()
        command = ["gunicorn", f"--bind=127.0.0.1:{port}", f"--workers={os.cpu_count()}"]
        command += ["--worker-class=gevent", f"--pythonpath={PEERS}", "broker_peer:app"]
        with Lastop(plane) as lastop:
            env = {"DESCRIPTIONS": str(descriptions), "PASSWORD": lastop.password}
            with Process(command, plane.home / "broker.log", env) as peer:
                lastop.settle()
                peer.says("Booting worker")
                login = base64.b64encode(f"platform:{lastop.password}".encode()).decode()
                headers = {"Authorization": f"Basic {login}", "X-Broker-API-Version": "2.17"}
                ports = {"lastop": lastop.ports["broker"], "openbrokerapi": port}
                ours, theirs = (_ask(p, headers, _path(instances[0])) for p in ports.values())
                if ours != theirs:
                    raise BenchError(f"the brokers answer differently: {ours} and {theirs}")
                rounds = [
                    {name: _rate(p, headers, paths, scale(5)) for name, p in ports.items()}
                    for _ in range(3)
                ]

    figures = {name: statistics.median(rates[name] for rates in rounds) for name in ports}
    title = f"`last_operation` polls, 64 connections, {len(instances):,} instances"
    yield Row(title, "a second", figures, [against(figures, "openbrokerapi", 5, at_least=True)])
