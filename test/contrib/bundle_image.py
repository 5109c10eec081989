"""Runs playbooks in the bundle base image without a cluster, through buildah."""

import json
import subprocess
from dataclasses import dataclass

from harness.bundles import BUILDAH, buildah, extra_vars, playbook
from harness.cluster import IMAGES

BASE = IMAGES["bundle-base"]
SAMPLE = IMAGES["sample-bundle"]


def image_config(image):
    return json.loads(buildah("inspect", "--type", "image", image))["OCIv1"]["config"]


@dataclass
class Run:
    status: int
    log: str
    termination_message: str


class Container:
    """A container of the base image, with the files that a kubelet would mount."""

    def __init__(self, directory):
        self.directory = directory
        self.name = buildah("from", "--pull-never", BASE)
        self.entrypoint = image_config(BASE)["Entrypoint"]
        self.options = []
        # buildah mounts nothing under /dev.
        self.termination_log = self.add_file("/tmp/termination-log", "")
        self.set_env(BUNDLE_TERMINATION_LOG="/tmp/termination-log")

    def remove(self):
        buildah("rm", self.name)

    def add_file(self, path, content):
        """Mounts a file that the container may also write, and returns its path outside."""
        outside = self.directory / path.replace("/", "_")
        if not outside.exists():
            self.options += ["--volume", f"{outside}:{path}"]
        outside.write_bytes(content.encode() if isinstance(content, str) else content)
        outside.chmod(0o666)
        return outside

    def set_env(self, **variables):
        self.options += [f"--env={name}={value}" for name, value in variables.items()]

    def execute(self, *command):
        self.termination_log.write_text("")
        done = subprocess.run(
            [*BUILDAH, "run", "--isolation=chroot", *self.options, self.name, "--", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=180,
            check=False,
        )
        return Run(done.returncode, done.stdout, self.termination_log.read_text())

    def start(self, *arguments):
        return self.execute(*self.entrypoint, *arguments)

    def provision(self, tasks, **variables):
        self.add_file("/opt/apb/project/provision.yml", playbook(tasks))
        return self.start("provision", "--extra-vars", extra_vars(variables))
