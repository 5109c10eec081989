"""Life cycles of instances and bindings."""

import base64
import json

from fault_run import MARK

OFFERING = "faults"
DEFINITION = {
    "name": OFFERING,
    "description": OFFERING,
    "bindable": True,
    "plans": [
        {
            "name": "default",
            "parameters": [
                {"name": "password", "type": "string", "display_type": "password"},
                {"name": "on_provision", "type": "string", "default": "say(VARS['password'])"},
                {"name": "on_deprovision", "type": "string", "default": ""},
                {"name": "size", "type": "int", "default": 1, "updatable": True},
            ],
            "bind_parameters": [
                {
                    "name": "on_bind",
                    "type": "string",
                    # In two parts, since the offering shows this default.
                    "default": f"credentials(password='{MARK[0]}' + '{MARK[1:]}-' + NAME)",
                }
            ],
        }
    ],
}


def begin(run, offering=OFFERING, **parameters):
    run.create("Secret", "given", stringData={"all": json.dumps({"password": MARK})})
    source = [{"secretKeyRef": {"name": "given", "key": "all"}}]
    spec = {"offering": offering, "parameters": parameters, "parametersFrom": source}
    run.create("ServiceInstance", "db", spec=spec)


def password(run):
    return base64.b64decode(run.get("Secret", "app")["data"]["password"]).decode()


def pod_runs(run):
    """The scripted bundle notes each of its runs in a ConfigMap."""
    notes = run.api.items("ConfigMap", run.namespace, "run-of")
    return sorted((json.loads(note["data"]["run"]) for note in notes), key=lambda r: r["at"])


def start_with_bundle(run, **parameters):
    run.api.delete("ConfigMap", run.namespace)
    run.start("--controllers=services")
    begin(run, **parameters)


def bundle(run):
    """Provision, bind to a workload, rotate and revoke, update, unbind and deprovision."""
    start_with_bundle(run)
    labels = {"app": "web"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    app = {"replicas": 0, "selector": {"matchLabels": labels}, "template": pod}
    original = run.create("Deployment", "web", spec=app)["spec"]
    workload = {"kind": "Deployment", "name": "web"}
    run.create("ServiceBinding", "app", spec={"instanceRef": {"name": "db"}, "workload": workload})
    run.ready("ServiceBinding", "app")
    old = password(run)

    run.patch("ServiceBinding", "app", metadata={"annotations": {"lastop.dev/rotate-at": "1"}})
    run.ready("ServiceBinding", "app", lambda status: status.get("lastHandledRotateAt") == "1")
    revoked = pod_runs(run)[-1]["vars"]["_apb_bind_creds"]["password"]
    rollouts = run.get("Deployment", "web")["metadata"]["generation"]
    run.note("rotated", changed=password(run) != old, revoked_old=revoked == old, rollouts=rollouts)

    run.patch("ServiceInstance", "db", spec={"parameters": {"size": 2}})
    run.ready("ServiceInstance", "db")
    run.api.delete("ServiceInstance", run.namespace, "db")
    run.remove("ServiceBinding", "app")
    run.remove("ServiceInstance", "db")
    actions = [pod["action"] for pod in pod_runs(run)]
    run.note("gone", actions=actions, restored=run.get("Deployment", "web")["spec"] == original)
    run.remove("Deployment", "web")


def failing_bundle(run):
    start_with_bundle(run, on_provision="fail('refused ' + VARS['password'])")
    status = run.stalled("ServiceInstance", "db")["status"]
    run.note("failed", said=status["lastOperation"]["description"], ok=status.get("provisioned"))
    run.remove("ServiceInstance", "db")
    run.note("gone", actions=[pod["action"] for pod in pod_runs(run)])
