// How a resource is doing. Every page and count asks standingOf, and nothing else decides.
//
// The state and the description are those of `kubectl get` (see controller/status/summary.c), except where
// one word would mislead: Suspended, Degraded, Blocked, and a cluster's InProgress.

import { hasFailed, isFinished, isRunning } from "./operations.js";
import { bindingsOf, instanceOf } from "./services.js";

export const FINISHED_FIRST = "It had finished before the cancel.";

/**
 * The operator goes on trying after these, so they are Reconciling, but each tells of a failure or
 * of something that is missing. docs/reference/ has the reasons.
 */
const TROUBLE = new RegExp(
  [
    "^(Cannot|Invalid)",
    "(Failed|NotFound|Refused|Stuck|Unavailable|Unreadable|Unusable)$",
    "^(Broken|Degraded|MasterNotReady|Misconfigured|OrphanMitigation|Retrying|RunnerNeeded)$",
    "^(Unreachable|Unschedulable|WaitingForArtifact|WaitingForRecord|WaitingForVim)$",
  ].join("|"),
);

/** @type {(object: Resource, type: string) => Condition | undefined} */
const conditionOf = ({ status }, type) => status?.conditions?.find((c) => c.type === type);

/** @type {(object: Resource) => boolean} */
const isRun = ({ kind }) => kind === "SaltOrchestration" || kind === "SaltClusterAction";

/** @type {(description: string, since: string) => Standing} */
const unreported = (description, since) => ({ state: "Waiting", description, updatedAt: since });

/** @type {(object: Resource) => Standing} */
function fromConditions(object) {
  const { metadata, status } = object;
  const ready = conditionOf(object, "Ready");
  if (!ready)
    return unreported("The operator has not reported on it yet.", metadata.creationTimestamp);

  const last = status?.lastOperation;
  const { reason, message: description, lastTransitionTime: updatedAt } = ready;
  /** @type {(state: string, attention?: boolean) => Standing} */
  const apart = (state, attention) => ({ state, reason, description, updatedAt, attention });
  /** @type {(attention?: boolean) => Standing} */
  const asLast = (attention) => ({
    ...last,
    state: last?.state ?? "",
    reason,
    description,
    attention,
  });

  if (ready.status === "True") {
    const isStale = (ready.observedGeneration ?? Infinity) < (metadata.generation ?? 0);
    if (isStale && !isRun(object))
      return unreported("The operator has not seen the latest change yet.", updatedAt);
    // A package is a report on what OSM holds, however that got there.
    return last?.state === "Succeeded" && object.kind !== "OsmPackage" ? asLast() : apart("Ready");
  }

  const stalled = conditionOf(object, "Stalled")?.status === "True";
  if (isRunning(last) && !stalled) return asLast(TROUBLE.test(reason));
  const isCause =
    last?.reason === reason || (stalled && last?.generation === status?.observedGeneration);
  if (isFinished(last) && last?.state !== "Succeeded" && isCause) return asLast(hasFailed(last));
  return stalled ? apart("Stalled", true) : apart("Waiting", TROUBLE.test(reason));
}

/** @type {(object: Resource, standing: Standing) => Standing} */
function withSuspension({ kind, spec }, standing) {
  const isIdle = standing.state === "Queued" || standing.state === "Waiting";
  // A suspended repository is not compared with OSM, so its last result may no longer hold.
  const isHeld = spec.suspend && (isIdle || (kind === "OsmRepository" && !isRunning(standing)));
  if (standing.reason !== "Suspended" && !isHeld) return standing;
  const description = spec.suspend ? "Nothing new will start." : standing.description;
  return { ...standing, state: "Suspended", description, attention: false };
}

/** @type {(cluster: Cluster, standing: Standing) => Standing} */
function ofCluster({ status }, standing) {
  if (standing.reason === "ActionRunning") return { ...standing, state: "InProgress" };
  const ails = status?.nodes?.some(({ ready, responding }) => !ready || responding === false);
  return standing.state === "Ready" && ails
    ? { ...standing, state: "Degraded", attention: true }
    : standing;
}

/** @type {(run: Run) => boolean} */
export const finishedBeforeCancel = ({ spec, status }) =>
  !!spec.cancel &&
  isFinished(status?.lastOperation) &&
  status?.lastOperation?.state !== "Cancelled" &&
  status?.stepsOutcome?.state !== "Cancelled";

/** @type {(run: Run, standing: Standing) => Standing} */
const ofRun = (run, standing) => ({
  ...standing,
  attention: standing.attention && !(run.spec.acknowledged && hasFailed(standing)),
  description: finishedBeforeCancel(run)
    ? `${FINISHED_FIRST} ${standing.description}`
    : standing.description,
});

/** @type {WeakMap<Resource, Standing>} */
const known = new WeakMap();

/** What its own spec and status tell. @param {Resource} object */
function ownStanding(object) {
  let standing = known.get(object);
  if (standing) return standing;
  standing = withSuspension(object, fromConditions(object));
  if (object.kind === "SaltCluster")
    standing = ofCluster(/** @type {Cluster} */ (object), standing);
  if (isRun(object)) standing = ofRun(object, standing);
  known.set(object, standing);
  return standing;
}

/** @type {(object: Resource, reason: string | undefined) => Resource[]} */
function awaitedBy(object, reason) {
  if (reason === "WaitingForBindings") return bindingsOf(/** @type {Instance} */ (object));
  const instance = reason === "WaitingForInstance" && instanceOf(/** @type {Binding} */ (object));
  return instance ? [instance] : [];
}

/** The same object each time, unless another resource blocks it. @type {(object: Resource) => Standing} */
export function standingOf(object) {
  const own = ownStanding(object);
  const cause = awaitedBy(object, own.reason).find((other) => ownStanding(other).attention);
  if (!cause || own.state !== "Waiting") return own;

  const theirs = ownStanding(cause);
  const { name } = cause.metadata;
  const what = hasFailed(theirs) ? `The ${theirs.type} of ${name} failed` : `${name} is held up`;
  const description = `${what}: ${theirs.description}`;
  return { ...own, state: "Blocked", description, attention: true, cause };
}

/** @type {(standing: Standing) => boolean} */
export const isWell = ({ state }) => state === "Ready" || state === "Succeeded";
