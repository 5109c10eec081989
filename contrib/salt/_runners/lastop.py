"""Runs an orchestration at most once for each key, and tells afterwards what became of it.

Salt alone can do neither: a client cannot choose a runner's jid, and a job that is running, was
killed or never arrived looks the same. Salt also publishes a job's pillar, and overlooks minions
that do not answer. So this runner takes an encrypted pillar, and supervises the states.

A key is claimed by creating a file of its name. The runner holds a lock on that file for as long as
it lives, and stores its result beside it. The files are in the directory that the master's setting
``lastop_claim_dir`` names, by default ``lastop`` in its cache.
"""

from __future__ import annotations

import base64
import contextlib
import contextvars
import fcntl
import json
import os
import pathlib
import re
import tempfile
import time
import traceback
import urllib.parse
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import salt.client
import salt.exceptions
import salt.loader.lazy
import salt.state
import salt.utils.args
import salt.utils.event
import salt.version
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

Json = dict[str, Any]
Function = Callable[..., Any]

__opts__: Json
__salt__: Json
__jid__: str
__jid_event__: Any

# The protocol changes only if an older operator could not use this runner. The revision grows with
# each addition that a newer operator relies on.
_PROTOCOL = 1
_REVISION = 2
_KEEP_SECONDS = 30 * 24 * 3600
# An answer travels over the event bus, which mangles what is larger than 1 MiB.
_RESULT_MAX = 512 * 1024
_TEXT_MAX = 2000
_SETTINGS = ("state_events", "local", "netapi_enable_clients")

# These fail on a minion that is applying other states, unless they are told to queue.
_STATE_RUNS = re.compile(
    r"state\.(apply|high|highstate|low|single|sls|sls_id|template|template_str|test|top)"
)
# The states that are held to their minions' answers. Any other state module judges for itself.
_SUPERVISED = ("salt.state", "salt.function", "salt.runner", "salt.parallel_runners", "module.run")
# To these runners a silent minion is a finding, or else a matter for their own states.
_UNSUPERVISED_RUNNERS = ("jobs.", "manage.", "state.")
_RUNNER_ERRORS = ("\nPassed invalid arguments", "Exception occurred in runner")
# How a subset's candidates are found.
_SUBSET_PROBE = "sys.list_functions"

_MASK = "***"
_SECRET_LENGTH_MIN = 3
# The keys by which a result is read. A secret that happens to be part of one must not change it.
_RESULT_KEYS = re.compile(
    r"__\w+__|changes|comment|data|name|out|outputter|result|ret|retcodes?|return|silent|stderr"
)


def info() -> Json:
    """Describes this master, and forgets the jobs that ended more than 30 days ago.

    CLI Example: ``salt-run lastop.info``
    """
    _prune()
    return {
        "protocol": _PROTOCOL,
        "revision": _REVISION,
        "version": salt.version.__version__,
        "store": _store_id(),
        "publicKey": _public_key(),
        "settings": {name: __opts__.get(name) for name in _SETTINGS},
    }


def orchestrate(
    orchestration_jid: str,
    mods: list[str],
    saltenv: str = "base",
    test: bool | None = None,
    exclude: list[Json] | None = None,
    pillar: Json | str | None = None,
    pillarenv: str | None = None,
) -> Any:
    """Calls ``state.orchestrate``, unless ``orchestration_jid`` has been claimed before.

    ``pillar`` is a mapping, or one that is encrypted to the ``publicKey`` of ``info``.

    CLI Example: ``salt-run lastop.orchestrate deploy-17 orch.deploy``
    """
    key = orchestration_jid
    with _created(_path(key, "claim"), {"jid": __jid__}) as is_first:
        jid = _read(_path(key, "claim")).get("jid", "")
        __jid_event__.fire_event({"key": key, "jid": jid, "duplicate": not is_first}, "claimed")
        if not is_first:
            return {"duplicate_of": jid}

        mask = _Mask()
        try:
            if isinstance(pillar, str):
                content = _decrypt(pillar, key)
                pillar, mask = content["pillar"], _Mask(content["secrets"], content["lastState"])
            with _Supervisor(mask).installed() as supervisor:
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
            trace = traceback.format_exc()
            _store(key, {"success": False, "retcode": 1, "return": mask(trace)})
            # Salt publishes what is raised.
            if mask(trace) != trace:
                raise salt.exceptions.SaltRunnerError(mask(trace)) from None
            raise
        result = {**mask(result), "lastop": {"cutShort": supervisor.cut_short}}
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


def _private_key() -> rsa.RSAPrivateKey:
    path = _directory() / "key"
    if not path.exists():
        pem = rsa.generate_private_key(65537, 3072).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        _create(path, {"pem": pem.decode()})
    # The key was made here, and testing its primes again would take longer than most jobs.
    pem = _read(path)["pem"].encode()
    key = serialization.load_pem_private_key(pem, None, unsafe_skip_rsa_key_validation=True)
    assert isinstance(key, rsa.RSAPrivateKey)
    return key


def _public_key() -> str:
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return str(_private_key().public_key().public_bytes(*form).decode())


def _decrypt(text: str, job_key: str) -> Json:
    """reconcilers/salt/client/envelope.h describes the format."""
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None)
    try:
        wrapped_key, nonce, ciphertext = map(base64.b64decode, text.split("."))
        cipher = AESGCM(_private_key().decrypt(wrapped_key, oaep))
        return dict(json.loads(cipher.decrypt(nonce, ciphertext, job_key.encode())))
    except Exception as error:
        raise salt.exceptions.SaltInvocationError(
            "the pillar is not encrypted for this job and master; masters behind one address "
            "must share lastop_claim_dir"
        ) from error


class _Mask:
    """Hides secrets in what Salt is about to publish. A text that equals ``public`` is kept."""

    def __init__(self, secrets: Iterable[str] = (), public: str = "") -> None:
        forms = {form for secret in secrets for form in self._forms_of(secret)}
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if forms else None
        self._public = public

    def __call__(self, value: Any) -> Any:
        return self._hidden(_plain(value)) if self._pattern else value

    @staticmethod
    def _forms_of(secret: str) -> Iterator[str]:
        for text in (secret, *map(str.strip, secret.splitlines())):
            if len(text) >= _SECRET_LENGTH_MIN:
                yield from (text, repr(text)[1:-1], json.dumps(text)[1:-1])
                yield from (urllib.parse.quote(text), urllib.parse.quote_plus(text))
                yield base64.b64encode(text.encode()).decode()

    def _hidden(self, value: Any) -> Any:
        assert self._pattern
        if isinstance(value, list):
            return [self._hidden(item) for item in value]
        if isinstance(value, dict):
            members: Json = {}
            for key, member in value.items():
                name = key if _RESULT_KEYS.fullmatch(key) else self._hidden(key)
                # Two states whose IDs differ only in a secret are still two.
                while name in members:
                    name += "*"
                members[name] = self._hidden(member)
            return members
        if isinstance(value, str):
            return value if value == self._public else self._pattern.sub(_MASK, value)
        is_number = type(value) in (int, float)
        return _MASK if is_number and self._pattern.fullmatch(str(value)) else value


class _Calls:
    """What one state has asked of minions and of other runners."""

    def __init__(self) -> None:
        self.functions: dict[str, str] = {}  # by jid
        self.answers: dict[tuple[str, str], Json | None] = {}  # by function and minion
        self.matched_nothing = False
        self.runner_failures: list[Any] = []

    def judge(self, state: str, name: str, options: Json, result: Json) -> None:
        """Fails a result that Salt has let pass, and adds ``__lastop__`` with the particulars."""
        answers = self._answers_that_count(options)
        silent = sorted({minion for minion, answer in answers if answer is None})
        failed = {minion: answer for minion, answer in answers if answer and _exit_code(answer)}
        if options.get("expect_minions") is False:
            silent = []
        if state == "salt.state":
            # Salt judges the states that did return, and allows for some failures.
            if silent and len({*silent, *failed}) <= int(options.get("allow_fail", 0)):
                silent = []
            failed = {}
        elif state not in ("salt.function", "module.run") and name != "salt.execute":
            failed = {}

        if silent:
            self._fail(result, f"No answer from {', '.join(silent)}.")
        if failed:
            self._fail(result, f"It failed on {', '.join(sorted(failed))}.")
            returns = {minion: answer["ret"] for minion, answer in failed.items()}
            result["changes"]["ret"] = {**returns, **_mapping(result["changes"].get("ret"))}
        if self.runner_failures:
            self._fail(result, "A runner failed.")
            result["changes"].setdefault("return", self.runner_failures[0])
        if self.matched_nothing and not self.answers and options.get("expect_minions") is not False:
            self._fail(result, "No minions matched the target.")
        if result["result"] is False:
            retcodes = {minion: _exit_code(answer) for minion, answer in failed.items()}
            result["__lastop__"] = {"silent": silent, "retcodes": retcodes}

    def _answers_that_count(self, options: Json) -> list[tuple[str, Json | None]]:
        excused = options.get("fail_minions") or []
        if isinstance(excused, str):
            excused = [minion.strip() for minion in excused.split(",")]
        answers = self.answers
        if options.get("subset"):
            # Any minions will do, if there are enough.
            chosen = {key: answer for key, answer in answers.items() if key[0] != _SUBSET_PROBE}
            answers = chosen if len(chosen) >= int(options["subset"]) else answers
        return [(key[1], answer) for key, answer in answers.items() if key[1] not in excused]

    @staticmethod
    def _fail(result: Json, comment: str) -> None:
        if result["result"] is not False:
            result.update(result=False, comment=comment)


class _Supervisor:
    """Wraps parts of Salt, in this runner's process only, for the length of one orchestration.

    With ``batch`` or ``subset``, or through another runner, Salt drops silent minions and exit
    codes before a state sees them. So they are taken from the client that waits for the minions.
    Each ``_on`` method gets the function that it stands in for, and then that one's arguments.
    """

    def __init__(self, mask: _Mask) -> None:
        self.cut_short = False
        self._mask = mask
        # Of the innermost state that is running.
        self._calls: contextvars.ContextVar[_Calls] = contextvars.ContextVar("calls")

    @contextlib.contextmanager
    def installed(self) -> Iterator[_Supervisor]:
        wrappers: list[tuple[Any, str, Function]] = [
            (salt.state.State, "check_pause", self._on_check_pause),
            (salt.state.State, "call", self._on_state),
            (salt.state.State, "event", self._on_state_event),
            (salt.utils.event, "fire_args", self._on_args_event),
            (salt.loader.lazy.LoadedFunc, "__call__", self._on_function),
            (salt.client.LocalClient, "run_job", self._on_publish),
            (salt.client.LocalClient, "get_iter_returns", self._on_wait),
        ]
        with contextlib.ExitStack() as stack:
            for owner, name, wrapper in wrappers:
                stack.enter_context(_wrapped(owner, name, wrapper))
            yield self

    @contextlib.contextmanager
    def _recording(self) -> Iterator[_Calls]:
        token = self._calls.set(_Calls())
        try:
            yield self._calls.get()
        finally:
            self._calls.reset(token)

    def _on_check_pause(self, check_pause: Function, /, *args: Any, **kwargs: Any) -> Any:
        """Salt reports a run that was cut short as a success, so this watches it decide."""
        action = check_pause(*args, **kwargs)
        self.cut_short |= action == "kill"
        return action

    def _on_state(self, call: Function, state: Any, low: Json, /, *args: Any, **kwargs: Any) -> Any:
        """Only here can an option that the SLS gave be told from Salt's default."""
        function = f"{low.get('state')}.{low.get('fun')}"
        if function == "salt.function":
            low.setdefault("expect_minions", True)
        if function == "salt.state" and not (low.get("concurrent") or low.get("ssh")):
            low.setdefault("queue", True)
        return call(state, low, *args, **kwargs)

    def _on_state_event(
        self, event: Function, state: Any, result: Json, /, *args: Any, **kwargs: Any
    ) -> Any:
        return event(state, self._mask(result), *args, **kwargs)

    def _on_args_event(
        self, fire_args: Function, opts: Json, jid: str, data: Json, /, *args: Any, **kwargs: Any
    ) -> Any:
        return fire_args(opts, jid, self._mask(data), *args, **kwargs)

    def _on_function(self, call: Function, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        kind, name = function.loader.tag, function.name
        if kind == "states" and name in _SUPERVISED:
            options = dict(kwargs)
            if name not in ("salt.state", "salt.function"):
                kwargs.pop("expect_minions", None)
            with self._recording() as calls:
                result = call(function, *args, **kwargs)
            calls.judge(name, result.get("name"), options, result)
            return result
        if kind == "states" or (kind == "runners" and name.startswith(_UNSUPERVISED_RUNNERS)):
            with self._recording():
                return call(function, *args, **kwargs)

        result = call(function, *args, **kwargs)
        if name == "saltutil.runner":
            returned = result["return"] if kwargs.get("full_return") else result
            if _is_runner_failure(returned):
                self._calls.get(_Calls()).runner_failures.append(returned)
        return result

    def _on_publish(
        self,
        run_job: Function,
        client: Any,
        /,
        tgt: Any,
        fun: Any,
        arg: Any = (),
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if _STATE_RUNS.fullmatch(str(fun)):
            kwarg = kwargs.get("kwarg") or {}
            # Parsing alters the arguments, so it gets a copy.
            given = {**salt.utils.args.parse_input(_plain(arg), condition=False)[1], **kwarg}
            if "queue" not in given and not given.get("concurrent"):
                kwargs["kwarg"] = {**kwarg, "queue": True}
        published = run_job(client, tgt, fun, arg, *args, **kwargs)
        if published:
            self._calls.get(_Calls()).functions[published["jid"]] = str(fun)
        else:
            self._calls.get(_Calls()).matched_nothing = True
        return published

    def _on_wait(
        self, wait: Function, client: Any, /, jid: str, minions: Any, *args: Any, **kwargs: Any
    ) -> Iterator[Any]:
        calls = self._calls.get(_Calls())
        function = calls.functions.get(jid)
        if function is None or kwargs.get("raw"):
            yield from wait(client, jid, minions, *args, **kwargs)
            return

        # The caller may stop reading at any time, so each is silent until it has answered.
        calls.answers.update({(function, minion): None for minion in minions})
        given_up: Json = {}
        idle: set[str] = set()
        while True:
            for reply in wait(client, jid, list(minions), *args, **kwargs):
                answers = reply or {}
                silent = {name: each for name, each in answers.items() if each.get("failed")}
                given_up.update(silent)
                for name in (name for name, each in answers.items() if "ret" in each):
                    calls.answers[function, name] = dict(answers[name])
                if not silent:
                    yield reply
            pending = [minion for minion in minions if not calls.answers[function, minion]]
            may_be_queued = pending and _STATE_RUNS.fullmatch(function)
            minions = self._still_queued(client, pending, idle) if may_be_queued else []
            if not minions:
                break
            kwargs["timeout"] = None
        for minion, answer in given_up.items():
            if not calls.answers.setdefault((function, minion), None):
                yield {minion: answer}

    def _still_queued(self, client: Any, minions: list[str], idle: set[str]) -> list[str]:
        """Salt stops waiting for a queued job, since saltutil.find_job looks in the wrong place.

        So a minion is waited for while it applies any states. It is idle for a moment between two
        jobs, and so must be found idle twice in a row. ``idle`` has those that were the last time.
        """
        with self._recording():
            jobs = client.cmd(minions, "saltutil.is_running", ["state.*"], tgt_type="list")
        alive = [minion for minion in minions if isinstance(jobs.get(minion), list)]
        queued = [minion for minion in alive if jobs[minion] or minion not in idle]
        idle.clear()
        idle.update(minion for minion in alive if not jobs[minion])
        return queued


@contextlib.contextmanager
def _wrapped(owner: Any, name: str, wrapper: Function) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))
    try:
        yield
    finally:
        setattr(owner, name, original)


def _exit_code(answer: Json) -> int:
    """A job of several functions has one for each."""
    code = answer.get("retcode") or 0
    codes = code.values() if isinstance(code, dict) else code if isinstance(code, list) else [code]
    return int(next(filter(None, codes), 0))


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _is_runner_failure(returned: Any) -> bool:
    """Salt takes bad arguments for a success, and so does module.run an exception."""
    if isinstance(returned, str):
        return returned.startswith(_RUNNER_ERRORS)
    return _mapping(returned).get("outputter") == "highstate" and bool(returned.get("retcode"))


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
