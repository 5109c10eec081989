"""The Python peer. It does the Go peer's job on Kopf."""

import asyncio
import base64
import datetime
import os
import ssl
from pathlib import Path
from typing import Any

import aiohttp
import kopf
import yaml

INSTANCES = ("lastop.dev", "v1alpha1", "serviceinstances")
OPERATION_LABEL = "lastop.dev/operation"
TIMELINE_MAX = 20

# By operation id. The time that `kopf.index` takes to start grows with the square of the objects.
running: dict[str, tuple[str, str, dict[str, Any]]] = {}


async def configure(settings: kopf.OperatorSettings, memo: kopf.Memo, **_: Any) -> None:
    settings.posting.enabled = False
    settings.scanning.disabled = True

    # Kopf patches only the object that a handler is about, so the instance needs a client.
    config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
    memo.session = aiohttp.ClientSession(
        cluster["server"],
        connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cadata=authority), limit=8),
        headers={
            "Authorization": f"Bearer {user['token']}",
            "Content-Type": "application/merge-patch+json",
            "User-Agent": "lastop/kopf-peer",
        },
        raise_for_status=True,
    )


async def remember(namespace: str, name: str, status: kopf.Status, **_: Any) -> None:
    last = status.get("lastOperation", {})
    if last.get("state") == "InProgress":
        running[last["id"]] = namespace, name, dict(status)
    else:
        running.pop(last.get("id"), None)


async def copy_step(meta: kopf.Meta, memo: kopf.Memo, **_: Any) -> None:
    # At the start, a pod can be listed before its instance.
    while (id := meta.labels[OPERATION_LABEL]) not in running:
        await asyncio.sleep(0.05)
    namespace, name, status = running[id]
    step = meta.annotations.get("apb_last_operation")
    if not step or step == status["lastOperation"]["description"]:
        return
    now = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    timeline = [*status["lastOperation"]["timeline"], {"at": now, "description": step}]
    last = {"description": step, "updatedAt": now, "timeline": timeline[-TIMELINE_MAX:]}
    conditions = [condition | {"message": step} for condition in status["conditions"]]
    path = f"/apis/lastop.dev/v1alpha1/namespaces/{namespace}/serviceinstances/{name}/status"
    patch = {"status": {"lastOperation": last, "conditions": conditions}}
    async with memo.session.patch(path, json=patch) as reply:
        await reply.read()


async def announce(**_: Any) -> None:
    print("watching", flush=True)


kopf.on.event("", "v1", "namespaces", field="metadata.name", value="default")(announce)
kopf.on.startup()(configure)
kopf.on.event(*INSTANCES)(remember)
kopf.on.event("", "v1", "pods", labels={OPERATION_LABEL: kopf.PRESENT})(copy_step)
