"""Cluster actions without Kubernetes on the minions: a cluster whose list of nodes is a file.

The minion m1 is its control plane and management node, and m2 its worker. Keys and package locks
are lastop's own states at work.
"""

import json
import secrets

from harness.salt import CONTRIB, Object, Salt

ROLES = {"m1": "control-plane", "m2": "worker"}

_IMPORT = '{% from "lastop/action.jinja" import apply, management, settings, shell %}\n'
_NOTE = """\
{% set ledger = pillar["lastop"]["cluster"].get("providerSettings", {}).get("ledger") %}
{% do ledger and salt["file.append"](ledger ~ "/journal", sls.split(".")[-1]) %}
"""
_SCRIPTS = {
    "ledger/list": "cat nodes",
    "ledger/remove": """
        echo remove >>journal
        while [[ -e gate ]]; do sleep 0.3; done
        sed -i "/\\"$NODE\\"/d" nodes""",
    # It needs a key that the node accepts, and fails the first time all the same.
    "hooked/minion/after": """
        key=$(SSH_AUTH_SOCK=$WORK/ssh/agent ssh-add -L | cut -d ' ' -f 2)
        grep -qF "$key" /root/.ssh/authorized_keys
        echo after >>journal
        (($(grep -c after journal) > 1))""",
}
_STATES = {
    "hooked/list": "include: [lastop.providers.ledger.list]",
    "hooked/remove": "include: [lastop.providers.ledger.remove]",
    "hooked/after": '{{ apply("hook", management, "lastop.providers.hooked.minion.after") }}',
}


def install(salt: Salt) -> None:
    """Adds the provider `ledger`, and `hooked`, which also has an after hook."""
    call = '{% call shell("output", LEDGER=settings["ledger"]) %}\ncd "$LEDGER"\n'
    states = {name: call + text + "\n{% endcall %}" for name, text in _SCRIPTS.items()} | _STATES
    salt.write_states({f"lastop/providers/{n}.sls": _IMPORT + text for n, text in states.items()})
    # Each of lastop's own steps also writes its name in the journal.
    steps = (CONTRIB / "lastop/cluster").glob("*.sls")
    salt.write_states({f"lastop/cluster/{sls.name}": _NOTE + sls.read_text() for sls in steps})
    salt.runner("saltutil.sync_states")
    for minion in salt.minions.values():
        minion.sh(
            "rm -rf /root/.ssh /etc/ssh/ssh_host_*;"
            "ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key"
        )


class Ledger:
    """One such cluster. Many can share the minions."""

    def __init__(self, salt: Salt) -> None:
        self.salt = salt
        self.directory = salt.directory / f"ledger-{secrets.token_hex(4)}"
        self.directory.mkdir()
        self.gate = self.directory / "gate"  # a removal waits for as long as this exists
        (self.directory / "journal").touch()
        self.list_nodes(*ROLES)

    def list_nodes(self, *names: str) -> None:
        lines = []
        for name in names:
            minion = self.salt.minions.get(name)
            node = {"name": name, "role": ROLES.get(name), "version": "v1.34.3", "ready": True}
            if minion:
                node["address"] = minion.address
                node["machineID"] = minion("cat", "/etc/machine-id").strip()
            lines.append(json.dumps(node) + "\n")
        self.salt.master.write(self.directory / "nodes", "".join(lines))

    def spec(self, **changes: object) -> Object:
        """Of a SaltCluster, on the SaltMaster `salt`."""
        return {
            "masterRef": {"name": "salt"},
            "managementNode": "m1",
            "provider": "ledger",
            "providerSettings": {"ledger": str(self.directory)},
            "minionTimeout": "5m",
            **changes,
        }

    def journal(self) -> list[str]:
        return (self.directory / "journal").read_text().split()

    def keys_of(self, action_id: str) -> list[str]:
        """What the minions have of an action's key: authorisations, files and agents."""
        script = f"""grep -s {action_id} /root/.ssh/authorized_keys; ls -d /run/lastop/{action_id}
            pgrep -a ssh-agent | grep {action_id}"""
        found = (minion.run("sh", input=script).stdout for minion in self.salt.minions.values())
        return "".join(found).splitlines()
