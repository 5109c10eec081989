"""For tests that start a bundle's image themselves."""

import json
import os
import subprocess
import textwrap

BUILDAH = ["buildah"] if os.geteuid() == 0 else ["sudo", "buildah"]


def buildah(*arguments: str) -> str:
    return subprocess.check_output([*BUILDAH, *arguments], text=True).strip()


def playbook(tasks: str) -> str:
    """A playbook for localhost around the YAML of its tasks."""
    head = "- hosts: localhost\n  gather_facts: false\n  tasks:\n"
    return head + textwrap.indent(textwrap.dedent(tasks), "    ")


def extra_vars(variables: object) -> str:
    """JSON as the operator writes it, with spaces and glob characters escaped in strings."""
    text = json.dumps(variables, separators=(",", ":"))
    for character in " *?":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text
