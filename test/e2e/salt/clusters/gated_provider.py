"""A provider that changes nothing, and whose before hook waits for the test."""

_IMPORT = '{% from "lastop/action.jinja" import action, apply, node, shell %}\n'


def install(salt):
    """An action waits for the verdict `ok` or `bad` from `open_gate`."""
    gate = f'{salt.directory}/gate-{{{{ action["id"] }}}}'
    files = {
        "list": "include: [lastop.providers.kubeadm.list]",
        "before": f"""
wait for the test:
  cmd.run:
    - name: touch {gate}; until test -s {gate}; do sleep 0.3; done; grep -q ok {gate}
    - shell: /bin/sh
""",
        "after": f"{gate}.after: file.touch",
        "remove": "pretend: test.nop",
        "join": '{{ apply("hang", [node["minion"]], "lastop.providers.gated.minion.hang") }}',
        "minion/hang": '{% call shell("hang") %}\necho >>/run/hung; sleep 600\n{% endcall %}',
    }
    salt.write_states(
        {f"lastop/providers/gated/{name}.sls": _IMPORT + text for name, text in files.items()}
    )


def _gate(site, name):
    return site.salt.directory / f"gate-{site.status(name)['id']}"


def wait_at_gate(site, name):
    site.wait_until(name, lambda: site.operation(name))
    site.wait_until(name, _gate(site, name).exists)


def open_gate(site, name, verdict="ok"):
    site.wait_until(name, lambda: site.operation(name))
    site.salt.master.write(_gate(site, name), verdict)


def ran_after_hook(site, name):
    return _gate(site, name).with_suffix(".after").exists()
