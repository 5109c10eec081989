"""What the lifecycle manager does for each operation, and what it reports on the way."""

import ipaddress
from collections.abc import Callable

from . import helm, shapes
from .documents import Doc, each, find
from .job import Job, LcmError
from .records import vdu_record

_DEPLOYMENT = "Stage 2/5: deployment of KDUs, VMs and execution environments."
_DELETION = "Stage 3/3 delete all."
# Set aside for tests by RFC 2544, so that no reported address is a real machine's.
_ADDRESSES = ipaddress.ip_network("198.18.0.0/15")


def instantiate(job: Job) -> object:
    nsr = job.nsr
    job.begin("INSTANTIATING", "BUILDING")
    nsr["detailed-status"] = "creating"
    job.report("Stage 1/5: preparation of the environment.", "Reading from database.")
    _set_admin_state(job, "INSTANTIATED")
    kdus = [(vnfr, kdur) for vnfr in job.vnfrs for kdur in each(vnfr, "kdur")]
    tasks = len(kdus) + 1
    job.report(_DEPLOYMENT, f"0/{tasks}.")
    job.attempt(f"Deploying KDU {kdus[0][1]['kdu-name']}" if kdus else "Deploying at VIM")
    for done, (vnfr, kdur) in enumerate(kdus, 1):
        _install(job, vnfr, kdur)
        job.report(_DEPLOYMENT, f"{done}/{tasks}.")
    if machines := len(each({"vnfr": job.vnfrs}, "vnfr.vdur")):
        job.report(_DEPLOYMENT, f"{len(kdus)}/{tasks}.", f"VIM: (progress 0/{machines})")
    for vnfr in job.vnfrs:
        _boot_machines(job, vnfr)
    job.report(_DEPLOYMENT, f"{tasks}/{tasks}.", "Deployed at VIM")
    for number, level in enumerate(("VDU", "VNF", "NS"), 3):
        if level in _charm_levels(job):
            stage = f"Stage {number}/5: running Day-1 primitives for {level}."
            job.report(stage, f"{tasks}/{tasks}.")
    nsr |= {"nsState": "READY", "detailed-status": "Done"}
    nsr |= {"operational-status": "running", "config-status": "configured"}
    return "Done"


def _set_admin_state(job: Job, state: str) -> None:
    for record in (job.nsr, *job.vnfrs):
        record["_admin"]["nsState"] = state


def _install(job: Job, vnfr: Doc, kdur: Doc) -> None:
    release = helm.install(job.nsr, vnfr, kdur)
    if job.db["releases"].select({key: release[key] for key in ("cluster", "namespace", "name")}):
        raise LcmError(
            f"Deploying KDU {kdur['kdu-name']}: "
            "Error: INSTALLATION FAILED: cannot re-use a name that is still in use"
        )
    job.db["releases"].put(release)
    kdur["status"] = "READY"
    job.nsr["_admin"].setdefault("deployed", {"K8s": []})["K8s"].append(
        {
            "kdu-instance": release["name"],
            "kdu-name": release["kdu"],
            "kdu-model": kdur.get("helm-chart") or kdur.get("juju-bundle"),
            "member-vnf-index": release["member"],
            "namespace": release["namespace"],
            "k8scluster-uuid": release["cluster"],
        }
    )


def _boot_machines(job: Job, vnfr: Doc) -> None:
    taken = set(each({"vnfr": job.db["vnfrs"].select({})}, "vnfr.vdur.interfaces.ip-address"))
    free = (str(address) for address in _ADDRESSES.hosts() if str(address) not in taken)
    for vdur in vnfr["vdur"]:
        vdur["status"] = "ACTIVE"
        for interface in vdur["interfaces"]:
            if "ip-address" not in interface:
                interface["ip-address"] = next(free)
            if interface.get("mgmt-interface") or not vdur["ip-address"]:
                vdur["ip-address"] = interface["ip-address"]
            if interface.get("mgmt-vnf") and not vnfr["ip-address"]:
                vnfr["ip-address"] = interface["ip-address"]


def _vnfd(job: Job, vnfr: Doc) -> Doc:
    vnfd = job.db.vnfd_of(vnfr)
    if vnfd is None:
        raise LcmError(f"database exception Not found any vnfd with id '{vnfr['vnfd-id']}'")
    return vnfd


def _vnf_charm_levels(vnfd: Doc) -> set[str]:
    sections = [("VDU", shapes.configuration(vnfd, vdu_id=vdu)) for vdu in each(vnfd, "vdu.id")]
    sections.append(("VNF", shapes.configuration(vnfd)))
    return {level for level, section in sections if shapes.has_charm(section)}


def _charm_levels(job: Job) -> set[str]:
    """Stages 3 to 5 run only for the levels that have an execution environment."""
    levels = {"NS"} if shapes.has_charm(job.nsr["nsd"].get("ns-configuration")) else set()
    return levels.union(*(_vnf_charm_levels(_vnfd(job, vnfr)) for vnfr in job.vnfrs))


def terminate(job: Job) -> object:
    nsr = job.nsr
    job.begin("TERMINATING", "TERMINATING")
    nsr |= {"operational-status": "terminating", "config-status": "terminating"}
    job.report("Stage 1/3: Preparing task.", "Getting vnf descriptors from db.")
    job.report(
        "Stage 2/3 execute terminating primitives.",
        "Looking execution environment that needs terminate.",
    )
    job.report(_DELETION, "Deleting KDUs.")
    job.attempt("Removing deployment from VIM")
    job.db["releases"].remove({"nsInstanceId": nsr["_id"]})
    nsr["_admin"].pop("deployed", None)
    job.report(_DELETION, "Deleting ns from VIM.", "Deleted from VIM")
    _set_admin_state(job, "NOT_INSTANTIATED")
    nsr |= {"nsState": "NOT_INSTANTIATED", "operational-status": "terminated"}
    nsr["detailed-status"] = "Done"
    return "Done"


def action(job: Job) -> object:
    """An action has no stages, and reports nothing until it ends."""
    params = job.params
    primitive = params["primitive"]
    job.begin("RUNNING ACTION")
    job.position = f"Executing kdu {primitive}" if "kdu_name" in params else "Executing primitive"
    job.wait(2 * job.step_time)
    if "kdu_name" not in params:
        job.attempt()
        return f"{primitive} done"
    member, kdu = params["member_vnf_index"], params["kdu_name"]
    query = {"nsInstanceId": job.nsr["_id"], "member": member, "kdu": kdu}
    release = next(iter(job.db["releases"].select(query)), None)
    if release is None:
        raise LcmError(f"KDU '{kdu}' for vnf '{member}' not deployed")
    if primitive == "upgrade" and params["primitive_params"]:
        kdur = find(each(find(job.vnfrs, "member-vnf-index-ref", member), "kdur"), "kdu-name", kdu)
        _upgrade(job, release, helm.Upgrade.plan(release, kdur or {}, params["primitive_params"]))
        return release["revision"]
    job.attempt()
    if primitive == "rollback":
        helm.rollback(release)
        return release["revision"]
    if primitive == "status":
        return {key: release[key] for key in ("name", "namespace", "revision", "status")}
    raise LcmError(
        "KDUs deployed with Helm don't support actions different from rollback, upgrade and status"
    )


def _upgrade(job: Job, release: Doc, upgrade: helm.Upgrade) -> None:
    try:
        job.attempt(f"Error executing command: helm3 upgrade {release['name']}\nOutput")
    except LcmError:
        upgrade.fail(release)
        raise
    upgrade.succeed(release)


def scale(job: Job) -> object:
    job.begin("SCALING")
    job.position = "Sending scale order to VIM"
    job.wait(2 * job.step_time)
    job.attempt()
    data = job.params["scaleVnfData"]
    step, outwards = data["scaleByStepData"], data["scaleVnfType"] == "SCALE_OUT"
    name = step["scaling-group-descriptor"]
    vnfr = find(job.vnfrs, "member-vnf-index-ref", step["member-vnf-index"]) or {}
    vnfd = _vnfd(job, vnfr)
    group = shapes.scaling_group(vnfd, name) or {}
    machines = []
    for vdu in each(vnfd, "vdu"):
        own = [vdur for vdur in vnfr["vdur"] if vdur["vdu-id-ref"] == vdu["id"]]
        delta = shapes.scaling_deltas(group).get(vdu["id"], 0)
        count = len(own) + (delta if outwards else -delta)
        fewest = shapes.initial_count(vnfd, vdu)
        if delta and not fewest <= count <= shapes.most_instances(vnfd, group, vdu):
            bound, way = ("max", "out") if outwards else ("min", "in")
            raise LcmError(
                f"reached the limit of {(len(own) - fewest) // delta} ({bound}-instance-count) "
                f"scaling-{way} operations for the scaling-group-descriptor '{name}'"
            )
        machines += own[:count] + [vdu_record(vnfd, vdu, n) for n in range(len(own), count)]
    vnfr["vdur"] = machines
    _boot_machines(job, vnfr)
    return "Done"


def update(job: Job) -> object:
    """Move a VNF to its package's newest revision. Helm releases stay as they are."""
    job.begin("UPDATING")
    job.position = "Checking if revision has changed in VNFD"
    job.wait(2 * job.step_time)
    job.attempt()
    vnfr = job.db["vnfrs"].rows[job.params["changeVnfPackageData"]["vnfInstanceId"]]
    old, new = _vnfd(job, vnfr), job.db["vnfds"].rows[vnfr["vnfd-id"]]
    if old.get("software-version", "1.0") != new.get("software-version", "1.0"):
        job.position = "Checking if existing VNF has charm"
        if _vnf_charm_levels(old):
            raise LcmError(
                f"Software version change is not supported as VNF instance {vnfr['_id']} has charm."
            )
        vnfr["ip-address"] = None
        vnfr["vdur"] = [
            vdu_record(new, vdu, count)
            for vdu in each(new, "vdu")
            for count in range(shapes.initial_count(new, vdu))
        ]
        _boot_machines(job, vnfr)
    vnfr["revision"] = new["_admin"]["revision"]
    return "Done"


WORKFLOWS: dict[str, Callable[[Job], object]] = {
    workflow.__name__: workflow for workflow in (instantiate, terminate, action, scale, update)
}
