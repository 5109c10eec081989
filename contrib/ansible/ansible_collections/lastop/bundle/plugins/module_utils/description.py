"""The body of the modules that describe an operation."""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lastop.bundle.plugins.module_utils.sandbox import Sandbox, SandboxError


def describe(annotation: str, result_key: str) -> None:
    """Runs a module that copies its description to an annotation of the pod."""
    module = AnsibleModule(
        argument_spec={"description": {"type": "str", "required": True}},
        supports_check_mode=True,
    )
    description = module.params["description"] or ""
    changed = True
    try:
        if not module.check_mode:
            Sandbox().annotate(annotation, description)
    except SandboxError as error:
        # A lost line of progress is no reason to abandon a half-built service.
        module.warn(f"the description was not reported: {error}")
        changed = False
    module.exit_json(changed=changed, **{result_key: description})
