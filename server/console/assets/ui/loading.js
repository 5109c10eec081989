// What a page shows in place of data that it does not have.

import { isRefusal, watch } from "../api/feeds.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { kindNamed } from "../model/kinds.js";
import { inScope, scopeAround } from "../model/scope.js";
import { askForNamespace } from "../dialogs/namespace.js";
import { icon } from "./icons.js";
import { blank, button, code, heading } from "./widgets.js";

/** @typedef {import("../api/feeds.js").Feed<any>} AnyFeed */

export const spinner = () =>
  h("div", { class: "blank loading", "aria-busy": true }, icon("spinner"), "Loading…");

/** @type {(feed: AnyFeed, what: string) => View} */
function refusal({ subject: { namespace, resource } }, what) {
  const global = ["serviceofferings", "servicebundles", "servicebrokers"].includes(resource);
  const role = resource.startsWith("salt") ? "lastop-salt-view" : "view";
  const where = namespace ? `in namespace ${namespace}` : "in all namespaces";
  return blank(
    "lock",
    `You have no access to ${what}${global ? "" : ` ${where}`}`,
    ["You are ", code(session.user), ". An administrator can grant you "].concat(
      global ? ["get, list and watch on ", code(resource), "."] : ["the ", code(role), " role."],
    ),
    !global && button("Choose another namespace", askForNamespace),
  );
}

/**
 * Undefined once there is something to show: every feed has answered, and one of them with data.
 * @type {(what: string, ...feeds: AnyFeed[]) => View}
 */
export function unavailable(what, ...feeds) {
  if (feeds.some(({ loading }) => loading)) return spinner();
  if (feeds.some(({ loaded }) => loaded)) return undefined;

  const feed = feeds.find(({ error }) => !isRefusal(error)) ?? feeds[0];
  if (feed.error?.status === 403) return refusal(feed, what);
  if (feed.error?.status === 404)
    return blank("alert", "lastop is not installed in this cluster", [
      "Apply it with ",
      code("kubectl apply -k manifests"),
      ".",
    ]);
  return blank("alert", `The ${what} cannot be loaded`, feed.error?.message);
}

/** @typedef {{path: string, title: string}} Section */

/** @type {(section: Section, object: {kind: string, metadata: {namespace?: string}}) => View} */
export const crumbs = ({ path, title }, { kind, metadata }) => [
  h("a", { href: inScope(path) }, title),
  metadata.namespace && h("span", {}, metadata.namespace),
  h("span", {}, kindNamed(kind).noun),
];

/** The path of the page that last showed its object. */
let lastShown = "";

/**
 * The page of one object, which `draw` gets once it is there.
 * @type {(kind: string, section: Section, draw: (object: any) => View) => (...path: string[]) => View}
 */
export const objectPage =
  (kind, section, draw) =>
  (...path) => {
    const [namespace, name] = path.length > 1 ? path : ["", path[0]];
    const { plural, noun } = kindNamed(kind);
    scopeAround(namespace);
    const feed = watch(plural, namespace, name);
    if (feed.items.length) {
      lastShown = location.pathname;
      return draw({ ...feed.items[0], kind });
    }

    const back = h("a", { href: inScope(section.path), class: "button" }, `Go to ${section.title}`);
    const what = noun.toLowerCase();
    const absence =
      lastShown === location.pathname
        ? blank("check", `The ${what} has been deleted`, back)
        : blank("search", `There is no such ${what}`, "It may have been deleted.", back);
    return [
      heading(name, { above: crumbs(section, { kind, metadata: { namespace } }) }),
      unavailable(plural, feed) ?? absence,
    ];
  };
