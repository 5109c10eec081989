"""Questions about a stored descriptor, answered for both generations of the format."""

from typing import Any

from .documents import Doc, each, find, first
from .sol006 import DAY_1_2


def members(nsd: Doc) -> list[tuple[Any, str]]:
    """Each member's index and VNFD id."""
    profiles = each(first(nsd, "df"), "vnf-profile")
    return [(profile["id"], profile.get("vnfd-id")) for profile in profiles] + [
        (member["member-vnf-index"], member["vnfd-id-ref"])
        for member in each(nsd, "constituent-vnfd")
    ]


def link_names(nsd: Doc) -> list[str]:
    return each(nsd, "virtual-link-desc.id") + each(nsd, "vld.id") + each(nsd, "vld.name")


def configuration(vnfd: Doc, vdu_id: str | None = None, kdu_name: str | None = None) -> Doc:
    """The day-1 and day-2 section of a VDU, of a KDU, or else of the VNF."""
    if "df" in vnfd:
        found = find(each(first(vnfd, "df"), DAY_1_2), "id", vdu_id or kdu_name or vnfd["id"])
    elif vdu_id:
        found = first(find(each(vnfd, "vdu"), "id", vdu_id), "vdu-configuration")
    elif kdu_name:
        found = first(find(each(vnfd, "kdu"), "name", kdu_name), "kdu-configuration")
    else:
        found = vnfd.get("vnf-configuration")
    return found or {}


def has_charm(section: Doc | None) -> bool:
    return bool(each(section, "juju") or each(section, "execution-environment-list"))


def initial_count(vnfd: Doc, vdu: Doc) -> int:
    level = find(each(first(vnfd, "df.instantiation-level"), "vdu-level"), "vdu-id", vdu["id"])
    return int(level.get("number-of-instances", 1) if level else vdu.get("count", 1))


def interfaces(vnfd: Doc, vdu: Doc) -> list[Doc]:
    """A VDU's interfaces, each with its external connection point if it has one."""
    found = [dict(interface) for interface in each(vdu, "interface")]
    for port in each(vdu, "int-cpd"):
        outside = find(each(vnfd, "ext-cpd"), "int-cpd", {"vdu-id": vdu["id"], "cpd": port["id"]})
        for name in each(port, "virtual-network-interface-requirement.name"):
            found.append({"name": name, "internal-connection-point-ref": port["id"]})
            if outside:
                found[-1]["external-connection-point-ref"] = outside["id"]
    management = vnfd.get("mgmt-cp") or first(vnfd, "mgmt-interface.cp")
    for interface in found:
        if management and interface.get("external-connection-point-ref") == management:
            interface |= {"mgmt-vnf": True, "mgmt-interface": True}
    if found and first(vnfd, "mgmt-interface.vdu-id") == vdu["id"]:
        found[0] |= {"mgmt-vnf": True, "mgmt-interface": True}
    return found


def scaling_group(vnfd: Doc, name: str) -> Doc | None:
    aspect = find(each(first(vnfd, "df"), "scaling-aspect"), "id", name)
    return aspect or find(each(vnfd, "scaling-group-descriptor"), "name", name)


def scaling_deltas(group: Doc) -> dict[str, int]:
    """By VDU, the number of machines in one step."""
    deltas = each(group, "aspect-delta-details.deltas.vdu-delta")
    return {delta["id"]: delta.get("number-of-instances", 1) for delta in deltas} | {
        delta["vdu-id-ref"]: delta.get("count", 1) for delta in each(group, "vdu")
    }


def most_instances(vnfd: Doc, group: Doc, vdu: Doc) -> int:
    if "max-instance-count" in group:
        steps: int = group["max-instance-count"]
        return initial_count(vnfd, vdu) + steps * scaling_deltas(group)[vdu["id"]]
    profile = find(each(first(vnfd, "df"), "vdu-profile"), "id", vdu["id"]) or {}
    return int(profile.get("max-number-of-instances", 10))
