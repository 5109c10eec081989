"""Records a result of the bundle's test action."""

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: asb_save_test_result
short_description: Record a result of the test action
description:
  - Appends a line holding C(0) for a pass or C(1) for a failure, then the message, to
    C(/var/tmp/test-result).
  - The task itself succeeds either way.
author: The lastop project
options:
  fail:
    description: Whether the test failed.
    type: bool
    default: false
  msg:
    description: What was found.
    type: str
"""

EXAMPLES = """
- name: Record a failure
  lastop.bundle.asb_save_test_result:
    fail: true
    msg: The login page does not load
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={"fail": {"type": "bool", "default": False}, "msg": {"type": "str"}},
        supports_check_mode=True,
    )
    lines = ["1" if module.params["fail"] else "0"]
    if module.params["msg"] is not None:
        lines.append(module.params["msg"])
    try:
        if not module.check_mode:
            with open("/var/tmp/test-result", "a", encoding="utf-8") as results:
                results.writelines(f"{line}\n" for line in lines)
    except OSError as error:
        module.fail_json(msg=f"the test result was not saved: {error}")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
