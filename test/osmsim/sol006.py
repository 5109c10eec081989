"""Release 19's rules for VNF and NS descriptors, in the order in which it applies them."""

import re
from urllib.parse import urlparse

from .dialect import Context, Dialect, descend, sole_entry
from .documents import Doc, each, find
from .errors import CrashError, require
from .model import Conformer
from .vocabularies import SOL006_NSD, SOL006_VNFD

DAY_1_2 = "lcm-operations-configuration.operate-vnf-op-config.day1-2"
# As odd as the real rule: `ab/` passes, while `a-b` and `a/b` do not.
_LABEL = "[a-z0-9]([a-z0-9-]*[a-z0-9])?"
_CHART = re.compile(f"[a-z0-9]([a-z0-9-]*[a-z0-9]/)?({_LABEL})?")


def _refuse_old_format(descriptor: Doc, kind: str) -> None:
    require(
        f"{kind}-catalog" not in descriptor and f"{kind}:{kind}-catalog" not in descriptor,
        "ERROR: Unsupported descriptor format. Please, use an ETSI SOL006 descriptor.",
    )


class Vnfd(Dialect):
    def __init__(self, *, any_chart: bool) -> None:
        self._any_chart = any_chart

    def unwrap(self, document: Doc) -> Doc:
        for key, wording in (("etsi-nfv-vnfd:vnfd", "a dict"), ("vnfd", "dict")):
            if document.get(key):
                require(isinstance(document[key], dict), f"'{key}' must be {wording}", 400)
                return descend(document, key)
        return document

    def validate(self, descriptor: Doc, context: Context) -> Doc:
        _refuse_old_format(descriptor, "vnfd")
        vnfd = Conformer(context.force, verbatim=True).mapping(SOL006_VNFD, descriptor)
        _check_management_port(vnfd)
        _check_files(vnfd, context)
        _check_links(vnfd)
        _check_policies(vnfd)
        _check_resources(vnfd)
        if not self._any_chart:
            for chart in filter(None, each(vnfd, "kdu.helm-chart")):
                url = urlparse(chart)
                valid = _CHART.fullmatch(chart) or (url.scheme and url.netloc)
                require(valid, f"helm-chart '{chart}' is not valid")
        return vnfd


def _check_management_port(vnfd: Doc) -> None:
    if vnfd.get("vdu"):
        port = vnfd.get("mgmt-cp")
        require(port, "'mgmt-cp' is a mandatory field and it is not defined")
        known = port in each(vnfd, "ext-cpd.id")
        require(known, f"mgmt-cp='{port}' must match an existing ext-cpd")


def _check_files(vnfd: Doc, context: Context) -> None:
    for vdu in each(vnfd, "vdu"):
        if name := vdu.get("cloud-init-file"):
            require(
                any(context.has_file(top, name) for top in ("cloud_init", "Scripts/cloud_init")),
                f"Cloud-init defined in vnf[id={vnfd.get('id')}]:vdu[id={vdu['id']}] "
                "but not present in package",
                400,
            )
    if "df" not in vnfd:
        raise CrashError("'df'")
    for flavour in each(vnfd, "df"):
        owners = [vnfd.get("id"), *each(flavour, "vdu-profile.id")]
        for config in each(flavour, DAY_1_2):
            if config["id"] in owners and each(config, "execution-environment-list.juju"):
                require(
                    context.has_files_in("charms") or context.has_files_in("Scripts/charms"),
                    f"Charm defined in vnf[id={vnfd.get('id')}] but not present in package",
                    400,
                )


def _check_links(vnfd: Doc) -> None:
    ports = [(vdu["id"], port) for vdu in each(vnfd, "vdu") for port in each(vdu, "int-cpd")]
    for external in each(vnfd, "ext-cpd"):
        if inner := external.get("int-cpd"):
            require(
                (inner.get("vdu-id"), inner.get("cpd")) in [(v, p["id"]) for v, p in ports],
                f"ext-cpd[id='{external['id']}']:int-cpd must match an existing vdu int-cpd",
            )
    links = each(vnfd, "int-virtual-link-desc.id")
    for vdu_id, port in ports:
        link = port.get("int-virtual-link-desc")
        require(
            not link or link in links,
            f"vdu[id='{vdu_id}']:int-cpd[id='{port['id']}']:int-virtual-link-desc='{link}' "
            "must match an existing int-virtual-link-desc",
        )
    for flavour in each(vnfd, "df"):
        for link in each(flavour, "virtual-link-profile.id"):
            require(
                link in links,
                f"df[id='{flavour['id']}']:virtual-link-profile='{link}' "
                "must match an existing int-virtual-link-desc",
            )


def _metrics(vnfd: Doc) -> list[str]:
    found: list[str] = []
    for section, key in (
        ("int-virtual-link-desc", "monitoring-parameters"),
        ("vdu", "monitoring-parameter"),
        ("df", "monitoring-parameter"),
    ):
        for owner in each(vnfd, section):
            for metric in each(owner, f"{key}.id"):
                require(
                    metric not in found,
                    "Duplicated monitoring-parameter id in "
                    f"{section}[id='{owner['id']}']:{key}[id='{metric}']",
                )
                found.append(metric)
    return found


def _check_policies(vnfd: Doc) -> None:
    metrics = _metrics(vnfd)
    vdus = each(vnfd, "df.instantiation-level.vdu-level.vdu-id")
    for flavour in each(vnfd, "df"):
        for aspect in each(flavour, "scaling-aspect"):
            where = f"df[id='{flavour['id']}']:scaling-aspect[id='{aspect['id']}']"
            _check_scaling_targets(aspect, where, vdus, metrics)
            _check_scaling_actions(aspect, where, each(flavour, DAY_1_2), vnfd.get("id"))
        for aspect in each(flavour, "healing-aspect"):
            for policy in each(aspect, "healing-policy"):
                require(
                    policy["vdu-id"] in vdus,
                    f"df[id='{flavour['id']}']:healing-aspect[id='{aspect['id']}']:healing-policy"
                    f"[name='{policy.get('event-name')}']: "
                    f"vdu-id='{policy['vdu-id']}' not defined in vdu",
                )
    for vdu in each(vnfd, "vdu"):
        for alarm in each(vdu, "alarm"):
            _check_metric(alarm, f"vdu[id='{vdu['id']}']:alarm[id='{alarm['alarm-id']}']:", metrics)


def _check_metric(user: Doc, where: str, metrics: list[str]) -> None:
    metric = user.get("vnf-monitoring-param-ref")
    require(
        not metric or metric in metrics,
        f"{where}vnf-monitoring-param-ref='{metric}' not defined in any monitoring-param",
    )


def _check_scaling_targets(aspect: Doc, where: str, vdus: list[str], metrics: list[str]) -> None:
    if aspect.get("aspect-delta-details") is None:
        raise CrashError("'NoneType' object has no attribute 'get'")
    for delta in each(aspect, "aspect-delta-details.deltas"):
        for vdu in each(delta, "vdu-delta.id"):
            require(
                vdu in vdus,
                f"{where}:aspect-delta-details[delta='{delta['id']}']: "
                f"vdu-id='{vdu}' not defined in vdu",
            )
    for policy in each(aspect, "scaling-policy"):
        for criteria in each(policy, "scaling-criteria"):
            at = f"scaling-policy[name='{policy['name']}']:scaling-criteria"
            _check_metric(criteria, f"{where}:{at}[name='{criteria['name']}']: ", metrics)


def _check_scaling_actions(aspect: Doc, where: str, configs: list[Doc], vnfd_id: object) -> None:
    for primitive in each(aspect, "scaling-config-action.vnf-config-primitive-name-ref"):
        require(
            find(configs, "id", vnfd_id),
            "'day1-2 configuration' not defined in the descriptor but it is "
            f"referenced by {where}:scaling-config-action",
        )
        require(
            all(primitive in each(config, "config-primitive.name") for config in configs),
            f"{where}:scaling-config-action:vnf-config-primitive-name-ref='{primitive}' "
            "does not match any day1-2 configuration:config-primitive:name",
        )


def _check_resources(vnfd: Doc) -> None:
    machines = [vdu for vdu in each(vnfd, "vdu") if "pdu-type" not in vdu]
    if any(vdu.get("virtual-storage-desc") is None for vdu in machines):
        raise CrashError("'NoneType' object is not iterable")
    for section in ("virtual-storage-desc", "virtual-compute-desc"):
        for name in (name for vdu in machines for name in each(vdu, section)):
            known = name in each(vnfd, f"{section}.id")
            require(known, f"vdu[{section}='{name}']not defined in vnfd")


class Nsd(Dialect):
    def unwrap(self, document: Doc) -> Doc:
        return sole_entry(descend(document, "nsd", "etsi-nfv-nsd:nsd"), "nsd")

    def validate(self, descriptor: Doc, context: Context) -> Doc:
        _refuse_old_format(descriptor, "nsd")
        nsd = Conformer(context.force).entry(SOL006_NSD, descriptor)
        # The first flavour's profiles are stored as written: an unquoted id stays a number.
        if nsd.get("df") and (profiles := descriptor["df"][0].get("vnf-profile")):
            nsd["df"][0]["vnf-profile"] = profiles
        managed = [
            link["id"] for link in each(nsd, "virtual-link-desc") if link.get("mgmt-network")
        ]
        for flavour in each(nsd, "df"):
            where = f"Error at df[id='{flavour['id']}']"
            for profile in each(flavour, "virtual-link-profile"):
                require(
                    profile.get("virtual-link-desc-id") not in managed
                    or not profile.get("virtual-link-protocol-data"),
                    f"{where}:virtual-link-profile[id='{profile['id']}']:"
                    "virtual-link-protocol-data You cannot set a virtual-link-protocol-data "
                    "when mgmt-network is True",
                )
            for profile in each(flavour, "vnf-profile"):
                vnfd_id = profile.get("vnfd-id")
                require(
                    not vnfd_id or vnfd_id in each(nsd, "vnfd-id"),
                    f"{where}:vnf_profile[id='{profile['id']}']:vnfd-id='{vnfd_id}' "
                    "does not match any vnfd-id",
                )
        return nsd

    def check_dependencies(self, descriptor: Doc, context: Context) -> None:
        if context.force:
            return
        vnfds = {name: context.lookup("vnfds", name) for name in each(descriptor, "vnfd-id")}
        for name, vnfd in vnfds.items():
            detail = f"Descriptor error at 'vnfd-id'='{name}' references a non existing vnfd"
            require(vnfd, detail, 409)
        for flavour in each(descriptor, "df"):
            for profile in each(flavour, "vnf-profile"):
                ports = each(vnfds[profile["vnfd-id"]], "ext-cpd.id")
                for link in each(profile, "virtual-link-connectivity"):
                    for port in each(link, "constituent-cpd-id.constituent-cpd-id"):
                        require(
                            port in ports,
                            f"Error at df[id='{flavour['id']}']:vnf-profile[id='{profile['id']}']:"
                            "virtual-link-connectivity"
                            f"[virtual-link-profile-id='{link['virtual-link-profile-id']}']:"
                            f"constituent-cpd-id='{port}' references a non existing ext-cpd:id "
                            f"inside vnfd '{profile['vnfd-id']}'",
                        )
