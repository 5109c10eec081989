"""Reports where the service's web interface is."""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lastop.bundle.plugins.module_utils.sandbox import Sandbox, SandboxError

DOCUMENTATION = """
module: asb_dashboard_url
short_description: Say where the service's dashboard is
description:
  - Sets the annotation C(apb_dashboard_url) on the bundle's pod.
author: The lastop project
options:
  dashboard_url:
    description: The address of the service's web interface.
    type: str
    required: true
"""

EXAMPLES = """
- name: Report the dashboard
  lastop.bundle.asb_dashboard_url:
    dashboard_url: https://sso.example.com/admin
"""

RETURN = """
dashboard_url:
  description: The address.
  type: str
  returned: success
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={"dashboard_url": {"type": "str", "required": True}},
        supports_check_mode=True,
    )
    url = module.params["dashboard_url"]
    try:
        if not module.check_mode:
            Sandbox().annotate("apb_dashboard_url", url)
    except SandboxError as error:
        module.fail_json(msg=f"the dashboard URL was not reported: {error}")
    module.exit_json(changed=True, dashboard_url=url)


if __name__ == "__main__":
    main()
