"""The Helm chart and the kustomize base, through the real helm and kubectl."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import yaml

from harness.api import Object
from harness.checkout import ROOT, hack

CHART = ROOT / "deploy/chart"


class HelmError(AssertionError):
    """helm failed. The message holds its words."""


@functools.cache
def program(name: str) -> str:
    """The path of actionlint, helm, kubectl or promtool, which is installed if it is missing."""
    return hack("need", "program", name)


def helm(*args: object, values: Object | None = None, kubeconfig: Path | None = None) -> str:
    """Returns standard output. The user's own cluster and settings play no part."""
    __tracebackhide__ = True
    words = [*map(str, args), *([] if values is None else ["--values=-"])]
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [program("helm"), *words],
            input=json.dumps(values),
            env={"HOME": home, "KUBECONFIG": str(kubeconfig or os.devnull)},
            capture_output=True,
            text=True,
        )
    if done.returncode != 0:
        raise HelmError(f"helm {' '.join(words)}: {done.stdout}{done.stderr}")
    return done.stdout


def render(values: Object, namespace: str = "lastop-system", chart: Path = CHART) -> list[Object]:
    flags = (f"--namespace={namespace}", "--kube-version=1.30.0")
    return parse(helm("template", "lastop", chart, *flags, values=values))


def write_kustomization(directory: Path, *components: str, checkout: Path = ROOT) -> Path:
    """A user's kustomization of the base and these components of deploy/."""
    relative = os.path.relpath(checkout, directory)
    content = {
        "resources": [f"{relative}/manifests"],
        "components": [f"{relative}/deploy/{name}/component" for name in components],
    }
    (directory / "kustomization.yaml").write_text(yaml.safe_dump(content))
    return directory


def kustomize(*components: str) -> list[Object]:
    with tempfile.TemporaryDirectory() as directory:
        path = write_kustomization(Path(directory).resolve(), *components)
        return parse(subprocess.check_output([program("kubectl"), "kustomize", path], text=True))


def parse(text: str) -> list[Object]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return [item for item in yaml.load_all(text, loader) if item]
