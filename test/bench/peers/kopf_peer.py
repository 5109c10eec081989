"""The Python peer. It does the Go peer's job on Kopf."""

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


async def running(namespace: str, name: str, status: kopf.Status, **_: Any) -> dict[str, Any]:
    last = status.get("lastOperation", {})
    return (
        {last["id"]: (namespace, name, dict(status))} if last.get("state") == "InProgress" else {}
    )


async def copy_step(meta: kopf.Meta, running: kopf.Index, memo: kopf.Memo, **_: Any) -> None:
    step = meta.annotations.get("apb_last_operation")
    for namespace, name, status in list(running.get(meta.labels[OPERATION_LABEL], [])):
        if not step or step == status["lastOperation"]["description"]:
            continue
        now = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        timeline = [*status["lastOperation"]["timeline"], {"at": now, "description": step}]
        last = {"description": step, "updatedAt": now, "timeline": timeline[-TIMELINE_MAX:]}
        conditions = [condition | {"message": step} for condition in status["conditions"]]
        path = f"/apis/lastop.dev/v1alpha1/namespaces/{namespace}/serviceinstances/{name}/status"
        patch = {"status": {"lastOperation": last, "conditions": conditions}}
        async with memo.session.patch(path, json=patch) as reply:
            await reply.read()


async def announce(**_: Any) -> None:
    """Kopf calls no handler until its indexes are complete."""
    print("the caches are full", flush=True)


kopf.on.event("", "v1", "namespaces", field="metadata.name", value="default")(announce)
kopf.on.startup()(configure)
kopf.index(*INSTANCES)(running)
kopf.on.event("", "v1", "pods", labels={OPERATION_LABEL: kopf.PRESENT})(copy_step)
