"""Hands credentials to whoever runs the bundle."""

import base64
import json

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lastop.bundle.plugins.module_utils.sandbox import Sandbox, SandboxError

DOCUMENTATION = """
module: asb_encode_binding
short_description: Hand over the credentials of an instance or a binding
description:
  - Stores the fields as one JSON object, under the key C(fields) of a Secret named like the pod.
  - A second call replaces the fields of the first, which needs the right to update the Secret.
  - The fields are never logged or returned.
author: The lastop project
options:
  fields:
    description: The credentials. Values keep their types.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Hand over the credentials
  lastop.bundle.asb_encode_binding:
    fields:
      host: db.shop.svc
      port: 5432
      password: "{{ password }}"
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={"fields": {"type": "dict", "required": True, "no_log": True}},
        supports_check_mode=True,
    )
    encoded = base64.b64encode(json.dumps(module.params["fields"]).encode()).decode()
    try:
        if not module.check_mode:
            Sandbox().store("secrets", {"fields": encoded})
    except SandboxError as error:
        module.fail_json(msg=f"the credentials were not stored: {error}")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
