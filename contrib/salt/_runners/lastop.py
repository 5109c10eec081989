"""Runs an orchestration at most once for each key, and tells afterwards what became of it.

Stock Salt can do neither: a client cannot choose a runner's jid, and a job that is running, was
killed or never arrived looks the same.

A key is claimed by creating a file of its name. The runner holds a lock on that file for as long as
it lives, and stores its result beside it. The files are in the directory that the master's setting
``lastop_claim_dir`` names, by default ``lastop`` in its cache.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import pathlib
import re
import tempfile
import time
import traceback
import uuid
from collections.abc import Iterator
from typing import Any

import salt.state
import salt.version

Json = dict[str, Any]

__opts__: Json
__salt__: Json
__jid__: str
__jid_event__: Any

_PROTOCOL = 1
_KEEP_SECONDS = 30 * 24 * 3600
# An answer travels over the event bus, which mangles what is larger than 1 MiB.
_RESULT_MAX = 512 * 1024
_TEXT_MAX = 2000
_SETTINGS = ("state_events", "local", "netapi_enable_clients")


def info() -> Json:
    """Describes this master, and forgets the jobs that ended more than 30 days ago.

    CLI Example: ``salt-run lastop.info``
    """
    _prune()
    return {
        "protocol": _PROTOCOL,
        "version": salt.version.__version__,
        "store": _store_id(),
        "settings": {name: __opts__.get(name) for name in _SETTINGS},
    }


def orchestrate(
    orchestration_jid: str,
    mods: list[str],
    saltenv: str = "base",
    test: bool | None = None,
    exclude: list[Json] | None = None,
    pillar: Json | None = None,
    pillarenv: str | None = None,
) -> Any:
    """Calls ``state.orchestrate``, unless ``orchestration_jid`` has been claimed before.

    CLI Example: ``salt-run lastop.orchestrate deploy-17 orch.deploy``
    """
    key = orchestration_jid
    with _created(_path(key, "claim"), {"jid": __jid__}) as is_first:
        jid = _read(_path(key, "claim")).get("jid", "")
        __jid_event__.fire_event({"key": key, "jid": jid, "duplicate": not is_first}, "claimed")
        if not is_first:
            return {"duplicate_of": jid}

        try:
            with _noting_a_soft_kill() as notes:
                result = __salt__["state.orchestrate"](
                    mods,
                    saltenv=saltenv,
                    test=test,
                    exclude=exclude,
                    pillar=pillar,
                    pillarenv=pillarenv,
                    orchestration_jid=key,
                )
        except (Exception, SystemExit):
            _store(key, {"success": False, "retcode": 1, "return": traceback.format_exc()})
            raise
        result["lastop"] = notes
        _store(key, {"success": result.get("retcode") == 0, "return": _shrunk(result)})
        return result


def lookup(orchestration_jid: str) -> Json:
    """Tells whether a job is absent, running, finished, lost or withdrawn.

    CLI Example: ``salt-run lastop.lookup deploy-17``
    """
    claim = _path(orchestration_jid, "claim")
    answer = {"store": _store_id()}
    if not claim.exists():
        return {**answer, "state": "absent"}

    # The lock comes first, since a runner stores its result and only then lets go.
    alive = _is_locked(claim)
    answer.update(_read(claim))
    with contextlib.suppress(FileNotFoundError):
        return {**answer, "state": "finished", **_read(_path(orchestration_jid, "result"))}
    return {"state": "running" if alive else "lost", **answer}


def stop(orchestration_jid: str, interrupt: bool = True) -> Json:
    """Makes sure that a job starts no more states, and answers as ``lookup`` does.

    Without ``interrupt``, a job that has begun is left to run.

    CLI Example: ``salt-run lastop.stop deploy-17``
    """
    _create(_path(orchestration_jid, "claim"), {"state": "withdrawn"})
    answer = lookup(orchestration_jid)
    if interrupt and answer["state"] == "running":
        __salt__["state.soft_kill"](orchestration_jid)
    return answer


def _directory() -> pathlib.Path:
    path = pathlib.Path(__opts__.get("lastop_claim_dir") or f"{__opts__['cachedir']}/lastop")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def _path(key: str, suffix: str) -> pathlib.Path:
    if not re.fullmatch(r"[A-Za-z0-9-]{1,200}", str(key)):
        raise ValueError("orchestration_jid must be 1 to 200 letters, digits and hyphens")
    return _directory() / f"{key}.{suffix}"


def _store_id() -> str:
    """Changes when the directory is lost, so that no claim is then taken for no run."""
    path = _directory() / "id"
    if not path.exists():
        _create(path, {"id": str(uuid.uuid4())})
    return str(_read(path)["id"])


def _read(path: pathlib.Path) -> Json:
    return dict(json.loads(path.read_text()))


@contextlib.contextmanager
def _created(path: pathlib.Path, content: Json) -> Iterator[bool]:
    """Tells whether the file is new. It appears whole, locked and on disk, or not at all."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, suffix=".draft", delete=False) as draft:
        try:
            fcntl.flock(draft, fcntl.LOCK_EX)
            json.dump(content, draft)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
            is_new = True
        except FileExistsError:
            is_new = False
        finally:
            os.unlink(draft.name)
        directory = os.open(path.parent, os.O_RDONLY)
        os.fsync(directory)
        os.close(directory)
        yield is_new


def _create(path: pathlib.Path, content: Json) -> None:
    with _created(path, content):
        pass


def _store(key: str, result: Json) -> None:
    # With a full disk, the return event can still tell the result.
    with contextlib.suppress(OSError):
        _create(_path(key, "result"), {"result": result, "finished": int(time.time())})


def _is_locked(path: pathlib.Path) -> bool:
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _prune() -> None:
    for path in _directory().glob("*.*"):
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEEP_SECONDS and not _is_locked(path):
                path.unlink()


@contextlib.contextmanager
def _noting_a_soft_kill() -> Iterator[Json]:
    """Salt reports a run that was cut short as a success, so this watches it decide."""
    original = salt.state.State.check_pause
    notes = {"cutShort": False}

    def check_pause(*args: Any, **kwargs: Any) -> Any:
        action = original(*args, **kwargs)
        notes["cutShort"] |= action == "kill"
        return action

    salt.state.State.check_pause = check_pause
    try:
        yield notes
    finally:
        salt.state.State.check_pause = original


def _shrunk(result: Any) -> Any:
    """A copy that JSON can hold, with less and less detail until it is small enough."""
    result = _plain(result)
    for shrink in (_cut_texts, _drop_good_changes):
        if len(json.dumps(result)) > _RESULT_MAX:
            result = shrink(result)
    return result


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, (str, int, float)) else str(value)


def _cut_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cut_texts(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_cut_texts(item) for item in value]
    if isinstance(value, str) and len(value) > _TEXT_MAX:
        # Whole lines only: a part of a secret would not be recognised and masked.
        return "…\n" + value[-_TEXT_MAX:].partition("\n")[2]
    return value


def _drop_good_changes(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "__run_num__" in value and value.get("result") is not False:
        return {**value, "comment": "", "changes": {"dropped": True} if value["changes"] else {}}
    return {key: _drop_good_changes(member) for key, member in value.items()}
