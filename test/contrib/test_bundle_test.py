"""hack/bundle-test, with real Ansible. test_guides_demo.py compares it with the operator."""

import json
import os
import re
import signal
import subprocess

import pytest

from harness.bundles import playbook
from harness.checkout import ROOT
from harness.waiting import eventually

pytestmark = pytest.mark.lengthy

PROGRAM = ROOT / "hack/bundle-test"
DEFINITION = """
name: test-apb
bindable: true
plans:
  - name: small
    updates_to: [large]
    parameters:
      - {name: size, type: int, minimum: 1, exclusive_maximum: 10, multiple_of: 2, updatable: y}
      - {name: word, type: string, pattern: '^[a-z]+$', max_length: 7}
      - {name: colour, type: enum, enum: [red, 7]}
    bind_parameters:
      - {name: role, type: string}
  - name: large
    bindable: false
    parameters:
      - {name: size, type: int, updatable: true}
      - {name: word, type: string, pattern: '^\\p{L}+$'}
      - {name: disks, type: int, default: 3}
  - name: strict
    bindable: false
    parameters:
      - {name: password, type: string, required: true}
"""
FAREWELL = """
- asb_last_operation:
    description: "removing {{ _apb_provision_creds.user }} {{ lookup('asb_state', 'made') }}"
"""
HALFWAY = """
- asb_encode_binding: {fields: {user: ada}}
- asb_set_state: {fields: {made: half}}
"""


@pytest.fixture
def bundle(tmp_path):
    def write(**actions):
        (tmp_path / "project").mkdir(exist_ok=True)
        (tmp_path / "apb.yml").write_text(DEFINITION)
        for action, tasks in actions.items():
            (tmp_path / f"project/{action}.yml").write_text(playbook(tasks))
        return tmp_path

    return write


def bundle_test(*arguments, env=None):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))


def complaints(done):
    return [line for line in done.stderr.splitlines() if not line.startswith("==> ")]


def actions(output):
    return re.findall(r"(?m)^\w+$", output)


def test_wrong_input_is_refused_before_anything_runs(bundle):
    directory = bundle(provision="[]")
    (directory / "parameters.yml").write_text("word: a\nsize: [hunter2\n")
    for arguments, reason in [
        ("--plan=huge", "there is no plan huge; apb.yml has small, large, strict"),
        ("--plan=strict", "parameter password is required"),
        ("-p shape=1", "there is no parameter shape; the plan has size, word, colour"),
        ("-p size=hunter2", "parameter size must be of type integer"),
        ("-p size=0", "parameter size must be at least 1"),
        ("-p size=10", "parameter size must be less than 10"),
        ("-p size=3", "parameter size must be a multiple of 2"),
        ("-p word=hunter2", "parameter word must match ^[a-z]+$"),
        ("-p word=abcdefgh", "parameter word must have at most 7 characters"),
        ("-p colour=blue", "parameter colour must be one of red, 7"),
        ("-p word=a --update-param word=hunter", "parameter word cannot be changed"),
        ("--update-param size=0", "parameter size must be at least 1"),
        ("--update-plan strict", "the plan small lacks strict in its updates_to"),
        ("--bind-param role={{hunter2}}", "parameter role holds a template"),
        ("--plan=strict --bind-param role=a", "the plan strict is not bindable"),
        (f"-f {directory}/parameters.yml", "parameters.yml:3: expected ',' or ']'"),
        (f"-n shop --kubeconfig {directory}/absent", "there is no file"),
    ]:
        done = bundle_test(directory, *arguments.split())
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        (complaint,) = complaints(done)
        assert reason in complaint
        assert "hunter2" not in complaint
    assert "project/apb.yml: No such file" in bundle_test(directory / "project").stderr


def test_a_failure_names_its_task_and_deprovision_follows(bundle):
    failing = HALFWAY + "- {name: Create the realm, fail: {msg: quota exceeded}}"
    done = bundle_test(bundle(provision=failing, bind="[]", deprovision=FAREWELL))
    assert done.returncode == 1
    assert complaints(done) == [
        'bundle-test: provision failed: task "Create the realm" failed: quota exceeded'
    ]
    assert actions(done.stdout) == ["provision", "deprovision"]
    assert "  removing ada half\n  deprovision succeeded\n" in done.stdout
    assert done.stdout.count("quota exceeded") == 1
    assert "reserved name" not in done.stdout


def test_an_update_changes_the_plan_and_parameters_for_what_follows(bundle):
    show = "- asb_last_operation: {description: '{{ [_apb_plan_id, size, word, disks] | join }}'}"
    directory = bundle(provision="[]", update=show, deprovision=show)
    done = bundle_test(
        directory, "-psize=2", "-pword=a", "--update-plan=large", "--update-param=size=40"
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.endswith(
        "update\n  large40a3\n  update succeeded\n"
        "bind\n  skipped: the plan large is not bindable\n"
        "deprovision\n  large40a3\n  deprovision succeeded\n"
    )


def test_a_mistake_in_the_layout_or_the_syntax_is_named_with_its_cause(bundle):
    directory = bundle()
    (directory / "provision.yml").write_text(playbook("[]"))
    assert complaints(bundle_test(directory)) == [
        "bundle-test: provision failed: there is no project/provision.yml"
    ]

    (directory / "provision.yml").rename(directory / "project/provision.yml")
    unquoted = "- hosts: localhost\n  vars:\n    at: {{ namespace }}.svc\n"
    (directory / "project/deprovision.yml").write_text(unquoted)
    bind, deprovision = complaints(bundle_test(directory))
    assert "bind failed: provision left no credentials; give it a task asb_encode_binding" in bind
    assert deprovision.endswith(
        "line 3 of deprovision.yml is not valid YAML: did not find expected key; "
        "put quotes around a value that starts with {{"
    )


def test_a_failed_bind_is_unbound_and_a_missing_deprovision_fails(bundle):
    directory = bundle(provision="[]", bind="- {name: Add a user, fail: {msg: full}}", unbind="[]")
    done = bundle_test(directory)
    assert actions(done.stdout) == ["provision", "update", "bind", "unbind", "deprovision"]
    assert done.returncode == 1
    assert complaints(done) == [
        'bundle-test: bind failed: task "Add a user" failed: full',
        "bundle-test: deprovision failed: there is no project/deprovision.yml",
    ]


def test_ctrl_c_ends_the_playbook_and_deprovision_follows(bundle, tmp_path):
    waiting = f"- shell: exec flock {tmp_path}/lock sh -c 'touch {tmp_path}/held; sleep 600'"
    directory = bundle(provision=waiting, deprovision="[]")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([PROGRAM, directory], text=True, **pipes) as process:
        eventually((tmp_path / "held").exists, 600)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()
    assert process.returncode == 1
    assert "deprovision succeeded\nbundle-test: provision failed: it was interrupted" in output
    subprocess.run(["flock", "--timeout=60", tmp_path / "lock", "true"], check=True)


def test_the_users_cluster_is_out_of_reach_unless_it_is_named(bundle, tmp_path):
    kubeconfig = tmp_path / "own-kubeconfig"
    kubeconfig.write_text("the user's own")
    (tmp_path / "roles/look/tasks").mkdir(parents=True)
    (tmp_path / "roles/look/tasks/main.yml").write_text(
        """
        - asb_encode_binding:
            fields:
              kubeconfig: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | string }}."
              home: "{{ lookup('env', 'HOME') }}"
              others: "{{ query('env', 'K8S_AUTH_KUBECONFIG', 'CLOUD_KEY') }}"
        """
    )
    directory = bundle(provision="- import_role: {name: look}", deprovision="[]")
    env = {"KUBECONFIG": kubeconfig, "K8S_AUTH_KUBECONFIG": kubeconfig, "CLOUD_KEY": "hunter2"}

    def seen(*flags):
        done = bundle_test(directory, *flags, env={name: str(v) for name, v in env.items()})
        assert done.returncode == 0, done.stdout
        return {name: json.loads(v) for name, v in re.findall(r"(?m)^    (\w+): (.*)", done.stdout)}

    alone = seen()
    assert "https://127.0.0.1:" in alone["kubeconfig"]
    assert alone["home"] != os.environ["HOME"]
    assert alone["others"] == ["", ""]
    assert seen("--kubeconfig", kubeconfig, "-n", "shop")["kubeconfig"] == "the user's own."


def test_the_certificates_sample_issues_a_certificate_that_verifies(tmp_path):
    sample = ROOT / "examples/bundles/certificates"
    done = bundle_test(sample, "-p", "step_seconds=0", "--bind-param", "host=shop.internal")
    assert done.returncode == 0, done.stdout
    for name, value in re.findall(r"(?m)^    (\w+\.crt): (.*)", done.stdout):
        (tmp_path / name).write_text(json.loads(value))
    verify = "openssl verify -CAfile ca.crt -verify_hostname shop.internal tls.crt"
    subprocess.run(verify.split(), cwd=tmp_path, check=True)


@pytest.mark.slow
def test_the_hello_sample_passes_and_leaves_nothing():
    done = bundle_test(ROOT / "contrib/bundles/hello", "-p", "step_seconds=0")
    assert done.returncode == 0, done.stdout
    assert re.findall(r"\(deleted (\w+)", done.stdout) == ["Deployment", "Service", "Secret"]
    assert "left behind" not in done.stdout
