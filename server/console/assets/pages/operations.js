// The home page: every operation of every kind.

import { isRefusal, watch } from "../api/feeds.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { parameter } from "../lib/router.js";
import { compare, searchFor, spaced } from "../lib/text.js";
import { kindNamed, KINDS } from "../model/kinds.js";
import { changedAt, obstacleOf } from "../model/operations.js";
import { inScope, scope } from "../model/scope.js";
import { inPlace } from "../ui/list.js";
import { unavailable } from "../ui/loading.js";
import { progressBar, typeOf } from "../ui/operation.js";
import { filterBox, noMatch, paged, searchBox, table, toolbar } from "../ui/table.js";
import { ago, badge, blank, clipped, heading, linkTo, muted, subline } from "../ui/widgets.js";

const STATES = [
  "InProgress",
  "Queued",
  "Waiting",
  "Stalled",
  "Failed",
  "Unknown",
  "Cancelled",
  "Succeeded",
];

/** @typedef {{key: string, object: Resource, operation: Operation, earlier: boolean, rank: number, at: string}} Row */

/** @type {WeakMap<Resource, Row[]>} */
const rowsByObject = new WeakMap();

/** @param {Resource} object */
function rowsOf(object) {
  const { lastOperation, history = [] } = object.status ?? {};
  const operations = [obstacleOf(object), lastOperation, ...history].flatMap((o) => o ?? []);
  return operations.map((operation) => {
    const rank = operation.state === "InProgress" ? 0 : operation.state === "Queued" ? 1 : 2;
    // By its start, a running one stays where it is while it reports.
    const at = rank < 2 ? (operation.startedAt ?? "") : changedAt(operation);
    const key = `${object.metadata.uid} ${operation.id}`;
    return { key, object, operation, earlier: history.includes(operation), rank, at };
  });
}

/** Running ones first, then the latest. @type {(objects: Resource[]) => Row[]} */
function sortedRows(objects) {
  const rows = objects.flatMap((object) => {
    if (!rowsByObject.has(object)) rowsByObject.set(object, rowsOf(object));
    return rowsByObject.get(object) ?? [];
  });
  return rows.sort((a, b) => a.rank - b.rank || compare(b.at, a.at));
}

/** @param {Row[]} rows */
function tally(rows) {
  /** @type {(tone: string, label: string, ...states: string[]) => View} */
  const figure = (tone, label, ...states) => {
    const total = rows.filter(
      (row) => !row.earlier && states.includes(row.operation.state ?? ""),
    ).length;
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
    figure("bad", "Need attention", "Failed", "Stalled", "Unknown"),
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
  { title: "State", width: "8.5rem", cell: ({ operation }) => badge(operation.state) },
  {
    title: "Message",
    cell: ({ operation }) => [clipped(operation.description), progressBar(operation)],
  },
  { title: "Updated", width: "7.5rem", cell: ({ operation }) => ago(changedAt(operation)) },
];

/** @param {Row[]} rows */
function filtered(rows) {
  const [kind, state, fits] = [parameter("kind"), parameter("state"), searchFor(parameter("q"))];
  const shown = rows.filter(
    ({ object, operation }) =>
      (!kind || object.kind === kind) &&
      (!state || operation.state === state) &&
      fits(object.metadata.name, operation.type, operation.description),
  );
  return [
    tally(rows),
    toolbar(
      searchBox("Search operations"),
      filterBox("Kind", "kind", [
        ["", "All kinds"],
        ...KINDS.map(({ kind, noun }) => [kind, noun]),
      ]),
      filterBox("State", "state", [
        ["", "All states"],
        ...STATES.map((state) => [state, spaced(state)]),
      ]),
    ),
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
  const rows = sortedRows(feeds.flatMap((feed) => /** @type {Resource[]} */ (feed.items)));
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
      rows.length ? filtered(rows) : empty,
      hidden.length > 0 && muted(`Not shown, since you cannot list them: ${hidden.join(", ")}.`),
    ],
  ];
}
