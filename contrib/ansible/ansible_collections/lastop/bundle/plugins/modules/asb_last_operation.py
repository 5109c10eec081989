"""The name under which published bundles report a step."""

from ansible_collections.lastop.bundle.plugins.module_utils.description import describe

DOCUMENTATION = """
module: asb_last_operation
short_description: Say what the running action is doing (older name)
description:
  - The same as M(lastop.bundle.asb_last_operation_description).
  - If the annotation cannot be written, the task warns and the playbook carries on.
author: The lastop project
options:
  description:
    description: Free text. A leading percentage, as in C(60%), also sets the progress.
    type: str
    required: true
"""

EXAMPLES = """
- name: Report progress
  lastop.bundle.asb_last_operation:
    description: "60%: created the realm"
"""

RETURN = """
last_operation:
  description: The description.
  type: str
  returned: always
"""

if __name__ == "__main__":
    describe("apb_last_operation", "last_operation")
