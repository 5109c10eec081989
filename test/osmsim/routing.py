"""From a method and a path to a handler, with the NBI's answers when there is none."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .documents import Doc
from .errors import CrashError, NbiError, require
from .store import Session, Table
from .wire import Reply, Request


@dataclass(frozen=True)
class Call:
    """An authorised request, as a handler sees it."""

    request: Request
    session: Session
    query: Doc
    payload: Any
    args: list[str]

    @property
    def id(self) -> str:
        return self.args[0]

    @property
    def path(self) -> str:
        """The path below /osm."""
        return "/" + "/".join(self.request.segments[1:])

    @property
    def document(self) -> Doc:
        """The payload, for handlers that cannot take an archive."""
        if not isinstance(self.payload, dict):
            raw = isinstance(self.payload, bytes)
            kind = "RequestBody" if raw else type(self.payload).__name__
            raise CrashError(f"'{kind}' object has no attribute 'get'")
        return self.payload


Handler = Callable[[Call], Reply]


@dataclass(frozen=True)
class Route:
    handler: Handler | None
    # The handler spends the write latency itself, at the point where the real one does.
    paces_itself: bool = False


@dataclass
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    routes: dict[str, Route] = field(default_factory=dict)


class Router:
    """In a pattern, `{}` stands for one segment and a final `*` for any number."""

    def __init__(self) -> None:
        self._root = _Node()

    def add(
        self, methods: str, pattern: str, handler: Handler | None, *, paces_itself: bool = False
    ) -> None:
        """A handler of None is a route that the NBI knows and has not implemented."""
        node = self._root
        for part in pattern.strip("/").split("/"):
            node = node.children.setdefault(part, _Node())
        node.routes |= dict.fromkeys(methods.split(), Route(handler, paces_itself))

    def add_reads(self, path: str, table: Table, view: Callable[[Doc], Doc] = dict) -> None:
        def list_all(call: Call) -> Reply:
            records = table.select({**call.query, **call.session.scope()})
            return Reply(200, [view(record) for record in records])

        self.add("GET", path, list_all)
        self.add("GET", path + "/{}", lambda c: Reply(200, view(table.visible(c.session, c.id))))

    def resolve(self, method: str, segments: list[str]) -> tuple[Handler, bool, list[str]]:
        """The handler, whether it paces itself, and the segments that the pattern left open."""
        require(len(segments) >= 3, "URL must contain at least 'main_topic/version/topic'", 405)
        topic, version = segments[:2]
        require(topic in self._root.children, f"URL main_topic '{topic}' not supported", 405)
        require(version == "v1", f"URL version '{version}' not supported", 405)
        node, args = self._root, list[str]()
        for position, part in enumerate(segments):
            if part in node.children and part not in ("{}", "*"):
                node = node.children[part]
            elif "{}" in node.children:
                node = node.children["{}"]
                args.append(part)
            elif "*" in node.children:
                node = node.children["*"]
                args += segments[position:]
                break
            else:
                raise NbiError(405, f"Unexpected URL item {part}")
        route = node.routes.get(method)
        if route is None:
            raise NbiError(405, f"Method {method} not supported for this URL")
        if route.handler is None:
            raise NbiError(501, f"Method {method} not supported yet for this URL")
        return route.handler, route.paces_itself, args
