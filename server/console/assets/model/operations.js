// What a resource's status says about how it is doing.

/** @type {(operation: Operation | undefined) => boolean} */
export const isRunning = (operation) =>
  operation?.state === "InProgress" || operation?.state === "Queued";

/** @type {(operation: Operation | undefined) => boolean} */
export const isFinished = (operation) => !!operation?.state && !isRunning(operation);

/** @type {(object: Resource, type: string) => Condition | undefined} */
const holding = (object, type) =>
  object.status?.conditions?.find((c) => c.type === type && c.status === "True");

/** @type {(state: string, condition: Condition) => Operation} */
const asOperation = (state, { reason, message, lastTransitionTime }) => ({
  state,
  reason,
  description: message,
  updatedAt: lastTransitionTime,
});

/**
 * What keeps it from being ready, if its last operation does not already tell.
 * @param {Resource} object
 * @returns {Operation | undefined}
 */
export function obstacleOf(object) {
  const last = object.status?.lastOperation;
  const stalled = holding(object, "Stalled");
  const condition = stalled ?? holding(object, "Reconciling");
  if (!last && !object.status?.conditions?.length) {
    const description = "The operator has not reported on it yet.";
    return { state: "Waiting", description, updatedAt: object.metadata.creationTimestamp };
  }
  if (!condition || isRunning(last)) return undefined;

  const told = condition.reason === last?.reason || condition.message === last?.description;
  if (last && last.state !== "Succeeded" && told) return undefined;
  return asOperation(stalled ? "Stalled" : "Waiting", condition);
}

/** The one line that says how it is doing. @type {(object: Resource) => Operation} */
export function standingOf(object) {
  const ready = holding(object, "Ready");
  const last = obstacleOf(object) ?? object.status?.lastOperation;
  return last ?? (ready ? asOperation("Ready", ready) : { state: "Unknown" });
}

/** The same, for kinds whose being in sync matters more than how they got there. @type {(object: Resource) => Operation} */
export function healthOf(object) {
  const ready = holding(object, "Ready");
  return ready ? asOperation("Ready", ready) : standingOf(object);
}

/** @type {(operation: Operation) => string} */
export const changedAt = (operation) =>
  operation.finishedAt ?? operation.updatedAt ?? operation.startedAt ?? "";

/** @type {(operation: Operation) => number | undefined} */
export const timeTaken = ({ startedAt, finishedAt }) =>
  startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : undefined;
