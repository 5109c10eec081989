"""A bundle whose playbooks write down what they are given."""

import json
import re
from pathlib import Path
from typing import Any

from harness.bundles import playbook

DEFINITION = """
name: recorder-apb
bindable: true
plans:
  - name: first
  - name: second
    parameters:
      - {name: p_version, type: string, default: 1.10}
      - {name: p_count, type: Int, default: "5", maximum: 9}
      - {name: p_flag, type: bool, default: "True"}
      - {name: p_list, type: array, default: [1, "2", {a: no}]}
      - {name: p_absent, type: string}
      - {name: p_given, type: number, required: true, updatable: true}
    bind_parameters:
      - {name: p_role, type: enum, enum: [reader, writer], default: reader}
"""
RECORD = """
- copy:
    dest: "{{ playbook_dir }}/ACTION.json"
    content: "{{ {'variables': given, 'state': lookup('asb_state', get_all=true)} | to_json }}"
  vars:
    names: "{{ query('varnames', '^(p_|_apb_|namespace$|cluster$|provision_params$)') }}"
    given: "{{ dict(names | zip(query('vars', *names))) }}"
"""
LEAVE = """
- asb_set_state: {fields: {last: ACTION, ACTION: 1}}
- asb_encode_binding: {fields: {secret: of-ACTION, port: 5432}}
"""
ACTIONS = ("provision", "update", "bind", "unbind", "deprovision")


def write_recorder(directory: Path) -> Path:
    (directory / "project").mkdir(parents=True)
    (directory / "apb.yml").write_text(DEFINITION)
    for action in ACTIONS:
        tasks = RECORD + (LEAVE if action in ACTIONS[:3] else "")
        (directory / f"project/{action}.yml").write_text(playbook(tasks.replace("ACTION", action)))
    return directory


def recorded(directory: Path) -> dict[str, Any]:
    """What each action was given. Ids are numbered, since they differ from run to run."""
    ids: dict[str, str] = {}

    def numbered(found: re.Match[str]) -> str:
        return ids.setdefault(found[0], f'"id {len(ids) + 1}"')

    records = {}
    for action in ACTIONS:
        record = json.loads((directory / f"project/{action}.json").read_text())
        text = re.sub(r'"[-0-9a-f]{32,36}"', numbered, json.dumps(record, sort_keys=True))
        records[action] = json.loads(re.sub(r'(requesting_user": )"[^"]*"', r'\1""', text))
    return records
