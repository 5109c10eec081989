"""Reports a step of the running action."""

from ansible_collections.lastop.bundle.plugins.module_utils.description import describe

DOCUMENTATION = """
module: asb_last_operation_description
short_description: Say what the running action is doing
description:
  - Sets the annotation C(apb_last_operation) on the bundle's pod, which lastop shows in the
    resource's status.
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
  lastop.bundle.asb_last_operation_description:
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
