"""Saves values for an instance's later actions."""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lastop.bundle.plugins.module_utils.sandbox import Sandbox, SandboxError

DOCUMENTATION = """
module: asb_set_state
short_description: Save values for later actions
description:
  - Merges the fields into a ConfigMap named like the pod. If the action succeeds, later actions on
    the same instance can read them with the lookup C(asb_state).
  - The fields are never logged or returned.
author: The lastop project
options:
  fields:
    description:
      - What to save. Values become strings.
      - A key consists of letters, digits, C(-), C(_) and C(.).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Remember the schema's version
  lastop.bundle.asb_set_state:
    fields:
      schema_version: 12
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={"fields": {"type": "dict", "required": True, "no_log": True}},
        supports_check_mode=True,
    )
    data = {key: str(value) for key, value in module.params["fields"].items()}
    try:
        if not module.check_mode:
            Sandbox().store("configmaps", data)
    except SandboxError as error:
        module.fail_json(msg=f"the state was not saved: {error}")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
