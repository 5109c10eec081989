"""Reads what earlier actions saved with asb_set_state."""

import os
from pathlib import Path

from ansible.errors import AnsibleLookupError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.lookup import LookupBase

DOCUMENTATION = """
name: asb_state
short_description: Read values that earlier actions saved
description:
  - Reads what earlier actions on this instance saved with M(lastop.bundle.asb_set_state), less
    trailing white space. A key that was never saved is an error.
  - The state is mounted at C(BUNDLE_STATE_LOCATION), by default C(/etc/apb/state).
author: The lastop project
options:
  _terms:
    description: The keys to read.
  get_all:
    description: With no keys, return the whole state as one dictionary, which may be empty.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Read one key, and one that may be missing
  ansible.builtin.set_fact:
    schema_version: "{{ lookup('lastop.bundle.asb_state', 'schema_version') }}"
    region: "{{ lookup('lastop.bundle.asb_state', get_all=true).region | default('eu') }}"
"""

RETURN = """
_raw:
  description: The value of each key, or one dictionary of all of them.
  type: list
"""


def read_state() -> dict[str, str]:
    directory = Path(os.environ.get("BUNDLE_STATE_LOCATION", "/etc/apb/state"))
    try:
        # A mounted ConfigMap also holds directories of the kubelet's, such as "..data".
        files = (path for path in directory.glob("*") if path.is_file())
        return {path.name: path.read_bytes().decode().rstrip() for path in files}
    except (OSError, UnicodeDecodeError) as error:
        raise AnsibleLookupError(f"cannot read the state in {directory}: {error}") from None


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: object = None, **options: object) -> list[object]:
        state = read_state()
        if not terms and boolean(options.get("get_all", False)):
            return [state]
        for key in terms:
            if key not in state:
                raise AnsibleLookupError(f"no state is saved under the key '{key}'")
        return [state[key] for key in terms]
