"""Release 8's rules for VNF and NS descriptors, in the order in which it applies them."""

from .dialect import Context, Dialect, descend, sole_entry
from .documents import Doc, each, find, first
from .errors import NbiError, require
from .model import Conformer, Node
from .vocabularies import LEGACY_NSD, LEGACY_VNFD


def _unwrap(document: Doc, kind: str) -> Doc:
    catalog = descend(document, f"{kind}:{kind}-catalog", f"{kind}-catalog")
    return sole_entry(catalog, kind, f"{kind}:{kind}")


def _conform(model: Node, descriptor: Doc, context: Context) -> Doc:
    typed = Conformer(context.force).entry(model, descriptor)
    return typed if isinstance(descriptor["id"], str) else typed | {"id": ""}


class Vnfd(Dialect):
    def unwrap(self, document: Doc) -> Doc:
        return _unwrap(document, "vnfd")

    def validate(self, descriptor: Doc, context: Context) -> Doc:
        vnfd = _conform(LEGACY_VNFD, descriptor, context)
        if vnfd.get("vdu"):
            present = vnfd.get("mgmt-interface")
            require(present, "'mgmt-interface' is a mandatory field and it is not defined")
            for port in each(vnfd, "mgmt-interface.cp"):
                require(
                    port in each(vnfd, "connection-point.name"),
                    f"mgmt-interface:cp='{port}' must match an existing connection-point",
                )
        where = f"vnf[id={vnfd['id']}]"
        for vdu in each(vnfd, "vdu"):
            _check_interfaces(vnfd, vdu)
            at = f"{where}:vdu[id={vdu['id']}]"
            _check_charm(vdu.get("vdu-configuration"), at, context)
            for name in each(vdu, "cloud-init-file"):
                detail = f"Cloud-init defined in {at} but not present in package"
                require(context.has_file("cloud_init", name), detail, 400)
        _check_charm(vnfd.get("vnf-configuration"), where, context)
        _check_internal_links(vnfd)
        return vnfd


def _check_charm(configuration: Doc | None, where: str, context: Context) -> None:
    if first(configuration, "juju"):
        detail = f"Charm defined in {where} but not present in package"
        require(context.has_files_in("charms"), detail, 400)


def _check_interfaces(vnfd: Doc, vdu: Doc) -> None:
    sides = (
        ("external", "connection-point", each(vnfd, "connection-point.name")),
        ("internal", "vdu:internal-connection-point", each(vdu, "internal-connection-point.id")),
    )
    for side, target, ports in sides:
        key = f"{side}-connection-point-ref"
        taken = []
        for interface in each(vdu, "interface"):
            if port := interface.get(key):
                where = f"vdu[id='{vdu['id']}']:interface[name='{interface['name']}']"
                where += f":{key}='{port}'"
                require(port not in taken, f"{where} is referenced by other interface")
                require(port in ports, f"{where} must match an existing {target}")
                taken.append(port)


def _check_internal_links(vnfd: Doc) -> None:
    for link in each(vnfd, "internal-vld"):
        where = f"internal-vld[id='{link['id']}']"
        for port in each(link, "internal-connection-point.id-ref"):
            require(
                port in each(vnfd, "vdu.internal-connection-point.id"),
                f"{where}:internal-connection-point='{port}' "
                "must match an existing vdu:internal-connection-point",
            )
        for profile in each(link, "ip-profile-ref"):
            known = profile in each(vnfd, "ip-profiles.name")
            require(known, f"{where}:ip-profile-ref='{profile}' does not exist")


class Nsd(Dialect):
    def unwrap(self, document: Doc) -> Doc:
        return _unwrap(document, "nsd")

    def validate(self, descriptor: Doc, context: Context) -> Doc:
        nsd = _conform(LEGACY_NSD, descriptor, context)
        for link in each(nsd, "vld"):
            where = f"Error at vld[id='{link['id']}']"
            require(
                not (link.get("mgmt-network") and link.get("ip-profile-ref")),
                f"{where}:ip-profile-ref You cannot set an ip-profile when mgmt-network is True",
            )
            for end in each(link, "vnfd-connection-point-ref"):
                expected = _member_vnfd(nsd, link, end)
                require(
                    end.get("vnfd-id-ref", expected) == expected,
                    f"{where}:vnfd-connection-point-ref[vnfd-id-ref='{end.get('vnfd-id-ref')}'] "
                    "does not match constituent-vnfd"
                    f"[member-vnf-index='{end['member-vnf-index-ref']}']:vnfd-id-ref '{expected}'",
                )
        return nsd

    def check_dependencies(self, descriptor: Doc, context: Context) -> None:
        if context.force:
            return
        for name in each(descriptor, "constituent-vnfd.vnfd-id-ref"):
            require(
                context.lookup("vnfds", name),
                f"Descriptor error at 'constituent-vnfd':'vnfd-id-ref'='{name}' "
                "references a non existing vnfd",
                409,
            )
        for link in each(descriptor, "vld"):
            for end in each(link, "vnfd-connection-point-ref"):
                name, port = _member_vnfd(descriptor, link, end), end["vnfd-connection-point-ref"]
                require(
                    port in each(context.lookup("vnfds", name), "connection-point.name"),
                    f"{_position(link, end)}:vnfd-connection-point-ref='{port}' "
                    f"references a non existing conection-point:name inside vnfd '{name}'",
                )


def _position(link: Doc, end: Doc) -> str:
    return (
        f"Error at vld[id='{link['id']}']:"
        f"vnfd-connection-point-ref[member-vnf-index-ref='{end['member-vnf-index-ref']}']"
    )


def _member_vnfd(nsd: Doc, link: Doc, end: Doc) -> str:
    member = find(each(nsd, "constituent-vnfd"), "member-vnf-index", end["member-vnf-index-ref"])
    if member is None:
        raise NbiError(
            422, f"{_position(link, end)} does not match any constituent-vnfd:member-vnf-index"
        )
    return str(member["vnfd-id-ref"])
