"""Reports the outcome of the action."""

from ansible_collections.lastop.bundle.plugins.module_utils.description import describe

DOCUMENTATION = """
module: asb_final_operation_description
short_description: Say how the action ended
description:
  - Sets the annotation C(apb_final_operation) on the bundle's pod. It outranks the descriptions of
    steps, and stays in the resource's status once the action has ended.
  - If the annotation cannot be written, the task warns and the playbook carries on.
author: The lastop project
options:
  description:
    description: Free text.
    type: str
    required: true
"""

EXAMPLES = """
- name: Report the outcome
  lastop.bundle.asb_final_operation_description:
    description: "Keycloak is ready at https://sso.example.com"
"""

RETURN = """
final_operation:
  description: The description.
  type: str
  returned: always
"""

if __name__ == "__main__":
    describe("apb_final_operation", "final_operation")
