"""Life cycles on a real Salt master."""

import json
import secrets
import ssl

from fault_run import MARK, condition

STATES = {
    "orch/count.sls": """
        count {{ pillar.get("word") }}:
          cmd.run:
            - name: echo {{ pillar.name }} >>{{ pillar.journal }}
    """,
}


def connect(run, salt):
    trust = ssl.create_default_context(cafile=salt.certificate)
    for item in salt.manifests(url=run.proxy("salt", salt.url, trust)):
        run.create(item.pop("kind"), "salt", **item)
    run.start("--controllers=salt")


def finished(item):
    return item and item["status"].get("lastOperation", {}).get("finishedAt")


def orchestration(run, salt):
    connect(run, salt)
    journal = salt.directory / f"journal-{secrets.token_hex(4)}"
    run.create("Secret", "pillar", stringData={"all": json.dumps({"word": MARK})})

    def step(name):
        pillar = {"name": name, "journal": str(journal)}
        return {"name": name, "mods": ["orch.count"], "pillar": pillar}

    spec = {
        "masterRef": {"name": "salt"},
        "pillarFrom": [{"secretKeyRef": {"name": "pillar", "key": "all"}}],
        "steps": [step("work")],
        "finally": [step("tidy")],
    }
    run.create("SaltOrchestration", "job", spec=spec)
    item = run.until("SaltOrchestration", "job", finished)
    run.note("finished", ready=bool(condition(item, "Ready")), runs=journal.read_text().split())
    run.remove("SaltOrchestration", "job")
    run.remove("SaltMaster", "salt")
    run.note("gone", runs=journal.read_text().split())
