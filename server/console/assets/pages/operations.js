// The home page: every operation of every kind.

import { isRefusal, watch } from "../api/feeds.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { parameter } from "../lib/router.js";
import { compare, searchFor, spaced } from "../lib/text.js";
import { kindNamed, KINDS } from "../model/kinds.js";
import { changedAt, isRunning } from "../model/operations.js";
import { inScope, scope } from "../model/scope.js";
import { instanceOf, serviceWords } from "../model/services.js";
import { isWell, standingOf } from "../model/standing.js";
import { inPlace, searchWords } from "../ui/list.js";
import { unavailable } from "../ui/loading.js";
import { progressBar, stateBadges, stateWords, typeOf } from "../ui/operation.js";
import { filter, noMatch, paged, searchBox, table, toolbar } from "../ui/table.js";
import { ago, blank, clipped, heading, linkTo, muted, subline } from "../ui/widgets.js";

const STATES = [
  "InProgress",
  "Queued",
  "Waiting",
  "Suspended",
  "Blocked",
  "Degraded",
  "Stalled",
  "Failed",
  "Unknown",
  "Cancelled",
  "Succeeded",
];

/** In place of a state in the filter. */
const ATTENTION = "NeedsAttention";

/** @typedef {{key: string, object: Resource, operation: import("../ui/operation.js").Shown, rank: number, at: string}} Row */

/** @type {WeakMap<Standing, Row[]>} */
const rowsByStanding = new WeakMap();

/** A cluster is in progress for its action, which is listed and counted itself. @type {(standing: Standing) => boolean} */
const isBorrowed = ({ reason }) => reason === "ActionRunning";

/** @type {(object: Resource, standing: Standing) => Row[]} */
function rowsOf(object, standing) {
  const { lastOperation, history = [] } = object.status ?? {};
  const isListed = !isBorrowed(standing) && standing.state !== "Ready";
  const operations = [isListed && standing, !standing.id && lastOperation, ...history];
  return operations.flatMap((operation) => {
    if (!operation) return [];
    const rank = operation.state === "InProgress" ? 0 : operation.state === "Queued" ? 1 : 2;
    // By its start, a running one stays where it is while it reports.
    const at = isRunning(operation) ? (operation.startedAt ?? "") : changedAt(operation);
    return { key: `${object.metadata.uid} ${operation.id}`, object, operation, rank, at };
  });
}

/** Running ones first, then the latest. @type {(objects: Resource[]) => Row[]} */
function sortedRows(objects) {
  const rows = objects.flatMap((object) => {
    const standing = standingOf(object);
    if (!rowsByStanding.has(standing)) rowsByStanding.set(standing, rowsOf(object, standing));
    return rowsByStanding.get(standing) ?? [];
  });
  return rows.sort((a, b) => a.rank - b.rank || compare(b.at, a.at));
}

/** A resource counts by its state, as its badge shows it, and also if it needs attention. @param {Resource[]} objects */
function tally(objects) {
  const states = objects.flatMap((object) => {
    const standing = standingOf(object);
    if (isWell(standing)) return object.status?.lastOperation?.state === "Succeeded" && "Succeeded";
    return [!isBorrowed(standing) && standing.state, standing.attention && ATTENTION];
  });
  /** @type {(tone: string, label: string, ...counted: string[]) => View} */
  const figure = (tone, label, ...counted) => {
    const total = states.filter((state) => state && counted.includes(state)).length;
    return h(
      "div",
      { class: total ? tone : "quiet" },
      h("dt", {}, label),
      h("dd", {}, total.toLocaleString("en")),
    );
  };
  return h(
    "dl",
    { class: "tally" },
    figure("busy", "In progress", "InProgress"),
    figure("warn", "Queued or waiting", "Queued", "Waiting"),
    figure("bad", "Need attention", ATTENTION),
    figure("good", "Succeeded", "Succeeded"),
  );
}

/** @type {import("../ui/table.js").Column<Row>[]} */
const COLUMNS = [
  {
    title: "Resource",
    width: "26%",
    cell: ({ object }) => [
      linkTo(object),
      subline(
        [kindNamed(object.kind).noun, !scope() && object.metadata.namespace]
          .filter(Boolean)
          .join(" · "),
      ),
    ],
  },
  {
    title: "Operation",
    width: "8.5rem",
    cell: ({ operation }) => typeOf(operation) || muted("None"),
  },
  { title: "State", width: "10.5rem", cell: ({ operation }) => stateBadges(operation) },
  {
    title: "Message",
    cell: ({ operation }) => [clipped(operation.description), progressBar(operation)],
  },
  { title: "Updated", width: "7.5rem", cell: ({ operation }) => ago(changedAt(operation)) },
];

/** An instance's service, and a binding's instance and app. @param {Resource} object */
function relatedWords(object) {
  if (object.kind === "ServiceInstance") return serviceWords(/** @type {Instance} */ (object));
  if (object.kind !== "ServiceBinding") return [];
  const binding = /** @type {Binding} */ (object);
  const { instanceRef, workload } = binding.spec;
  return [instanceRef.name, workload?.name, ...serviceWords(instanceOf(binding))];
}

/** @param {Row[]} rows */
function filtered(rows) {
  const kind = filter("Kind", "kind", [
    ["", "All kinds"],
    ...KINDS.map(({ kind, noun, plural }) => [kind, noun, plural]),
  ]);
  const state = filter("State", "state", [
    ["", "All states"],
    ...[ATTENTION, ...STATES].map((state) => [state, spaced(state)]),
  ]);
  const query = parameter("q");
  const fits = searchFor(query);
  const shown = rows.filter(
    ({ object, operation }) =>
      (!kind.value || object.kind === kind.value) &&
      (!state.value ||
        (state.value === ATTENTION ? operation.attention : operation.state === state.value)) &&
      (!query || fits(...searchWords(object), ...relatedWords(object), ...stateWords(operation))),
  );
  return [
    toolbar(searchBox("Search operations"), kind.box, state.box),
    shown.length
      ? paged(shown, (page) =>
          h(
            "div",
            { class: "panel" },
            table("Operations", page, ({ key }) => key, COLUMNS),
          ),
        )
      : noMatch(),
  ];
}

export function operationsPage() {
  const kinds = KINDS.filter(({ global }) => !global || (!scope() && session.everywhere));
  const feeds = kinds.map(({ plural }) => watch(plural, scope()));
  const objects = feeds.flatMap((feed) => /** @type {Resource[]} */ (feed.items));
  const rows = sortedRows(objects);
  const hidden = kinds.filter((_, i) => isRefusal(feeds[i].error)).map(({ kind }) => kind);
  const empty = blank(
    "operations",
    `Nothing has run${inPlace()} yet`,
    "Provisions, binds, syncs and cluster actions appear here as they happen.",
    h("a", { class: "button primary", href: inScope("/marketplace") }, "Open the marketplace"),
  );
  return [
    heading("Operations", { below: "Everything that is running, and how the rest ended." }),
    unavailable("operations", ...feeds) ?? [
      rows.length ? [tally(objects), filtered(rows)] : empty,
      hidden.length > 0 && muted(`Not shown, since you cannot list them: ${hidden.join(", ")}.`),
    ],
  ];
}
