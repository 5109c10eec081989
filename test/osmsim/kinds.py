"""The three kinds of package, and what sets each apart in a release."""

from collections.abc import Callable
from dataclasses import dataclass

from . import in_use, legacy, sol006
from .dialect import Dialect, SliceTemplate
from .documents import Doc
from .options import Options


@dataclass(frozen=True)
class Referrer:
    """Records whose `field` holds a package's `key` keep that package from being deleted."""

    table: str
    field: str
    key: str
    refusal: str


@dataclass(frozen=True)
class Kind:
    name: str
    collection: str
    archive: str
    links: dict[str, str]
    dialect: Dialect
    # The first referrer is the one that makes a package "in use".
    referrers: tuple[Referrer, ...]
    check_in_use: Callable[[Doc, Doc], None] | None = None

    @property
    def table(self) -> str:
        return f"{self.name}s"

    def state_key(self, state: str) -> str:
        """The top-level name of one of the states in `_admin`."""
        return f"nsd{state[0].upper()}{state[1:]}" if self.name == "nsd" else state


def kinds(options: Options) -> tuple[Kind, ...]:
    old = options.legacy

    def using(who: str) -> str:
        return f"There is at least one {who}{'' if old else ' instance'} using this descriptor"

    def referencing(who: str) -> str:
        return f"There is at least one {who} referencing this descriptor"

    vnfd = Kind(
        "vnfd",
        "/vnfpkgm/v1/vnf_packages",
        "package_content",
        {"vnfd": "vnfd", "packageContent": "package_content"},
        legacy.Vnfd() if old else sol006.Vnfd(any_chart=options.accept_chart_versions),
        (
            Referrer("vnfrs", "vnfd-id", "_id", using("VNF")),
            Referrer("nsds", "constituent-vnfd.vnfd-id-ref", "id", referencing("NSD")),
            Referrer("nsds", "vnfd-id", "id", referencing("NS package")),
        ),
        None if old else in_use.check_vnfd,
    )
    nsd = Kind(
        "nsd",
        "/nsd/v1/ns_descriptors",
        "nsd_content",
        {"nsd_content": "nsd_content"},
        legacy.Nsd() if old else sol006.Nsd(),
        (
            Referrer("nsrs", "nsd-id", "_id", using("NS")),
            Referrer("nsts", "netslice-subnet.nsd-ref", "id", referencing("NetSlice Template")),
        ),
        None if old else in_use.check_nsd,
    )
    in_slice = "there is at least one Netslice Instance using this descriptor"
    nst = Kind(
        "nst",
        "/nst/v1/netslice_templates",
        "nst_content",
        {"nst": "nst"},
        SliceTemplate(),
        (Referrer("nsis", "_admin.nst-id", "_id", in_slice),),
    )
    return vnfd, nsd, nst
