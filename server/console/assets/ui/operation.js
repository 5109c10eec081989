// How an operation is shown: in a cell, in full, and among its forerunners.

import { may } from "../api/rights.js";
import { requestReconcile } from "../api/writes.js";
import { h } from "../lib/dom.js";
import { capitalized, duration, spaced } from "../lib/text.js";
import { pluralOf } from "../model/kinds.js";
import { changedAt, obstacleOf, timeTaken } from "../model/operations.js";
import { report } from "./overlays.js";
import { table } from "./table.js";
import {
  ago,
  badge,
  button,
  clipped,
  facts,
  ifAllowed,
  muted,
  nothing,
  notice,
  output,
  panel,
  when,
} from "./widgets.js";

/** A longer one gets the whole width of the page. */
const LONG_MESSAGE = 240;

/** @param {Operation} operation */
export function progressBar({ state, progress }) {
  if (state !== "InProgress") return undefined;
  const known = progress !== undefined;
  return h(
    "div",
    { class: "progress" },
    h("progress", { max: 100, value: progress, "aria-label": "Progress" }),
    known && h("span", {}, `${progress}%`),
  );
}

/** @type {(operation: Operation) => string} */
export const typeOf = ({ type }) => (type ? spaced(type) : "");

/** @type {(operation: Operation) => View} */
export const stateLine = (operation) =>
  h("div", { class: "row tight" }, badge(operation.state), muted(typeOf(operation)));

/** @type {(operation: Operation) => View} */
export const operationCell = (operation) => [
  stateLine(operation),
  clipped(operation.description),
  progressBar(operation),
];

/** @type {(operation: Operation) => string} */
export function durationOf(operation) {
  const taken = timeTaken(operation);
  return taken === undefined ? "" : duration(taken);
}

/** What keeps it from being ready, and whether it is on its way out. @param {Resource} object */
export function notices(object) {
  const obstacle = obstacleOf(object);
  const title = spaced(obstacle?.reason ?? obstacle?.state ?? "");
  return [
    object.metadata.deletionTimestamp && notice("quiet", "It is being deleted."),
    object.spec.suspend && notice("quiet", "It is suspended: nothing new will start."),
    obstacle &&
      notice(
        obstacle.state === "Stalled" ? "bad" : "warn",
        h("strong", {}, `${title}: `),
        obstacle.description,
      ),
  ];
}

/** @param {Resource} object */
export function retryButton(object) {
  const { state } = object.status?.lastOperation ?? {};
  if (state !== "Failed" && state !== "Unknown") return undefined;
  const retry = () => report(requestReconcile(object), `Trying ${object.metadata.name} again.`);
  return button(
    "Try again",
    retry,
    ifAllowed(may("patch", pluralOf(object.kind), object.metadata.namespace)),
  );
}

/** @type {(object: Resource, actions?: View) => View} */
export function lastOperationPanel({ status }, actions) {
  const operation = status?.lastOperation;
  const failure = status?.failure;
  const content = operation
    ? facts([
        ["Status", [stateLine(operation), progressBar(operation)]],
        [
          "Message",
          operation.description &&
            h(
              "span",
              { class: operation.description.length > LONG_MESSAGE ? "prose long" : "prose" },
              operation.description,
            ),
        ],
        ["Started", when(operation.startedAt)],
        ["Updated", when(changedAt(operation))],
        ["Took", durationOf(operation)],
        ["Exit status", failure?.exitCode],
        ["End of the log", output("End of the log", failure?.logTail)],
      ])
    : nothing("No operation has started yet.");
  return panel("Last operation", content, actions);
}

/** @param {Resource} object */
export function timelinePanel({ status }) {
  const entries = (status?.lastOperation?.timeline ?? []).map(({ at, description }) =>
    h("li", {}, when(at), h("span", { class: "prose" }, description)),
  );
  return entries.length > 0 && panel("Timeline", h("ol", { class: "timeline" }, entries));
}

/** @param {Resource} object */
export function historyPanel({ status }) {
  const history = status?.history ?? [];
  if (!history.length) return panel("History", nothing("There are no earlier operations."));
  return panel(
    "History",
    table("History", history, ({ id }) => id ?? "", [
      { title: "Operation", width: "9rem", cell: ({ type }) => capitalized(type ?? "") },
      { title: "Status", width: "9rem", cell: ({ state }) => badge(state) },
      { title: "Message", cell: ({ description }) => clipped(description) },
      { title: "Took", width: "6rem", cell: durationOf },
      { title: "Ended", width: "8rem", cell: (operation) => ago(changedAt(operation)) },
    ]),
  );
}
