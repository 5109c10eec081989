// The namespace that lists show, or "" for all of them.

import { feedsInUse, watch } from "../api/feeds.js";
import { isAllowed, may } from "../api/rights.js";
import { session } from "../api/session.js";
import { address, parameter, setParameters } from "../lib/router.js";

const RECENT = "lastop-namespaces";
const RECENT_MAX = 10;

/** How many namespaces are tried for one in which the user may create. */
const TRIED_MAX = 20;

let current = "";
let remembered = "";

/** The ones this user could read, latest first, for those who cannot list them. @returns {string[]} */
const recent = () =>
  (localStorage.getItem(`${RECENT} ${session.user}`) ?? "").split(" ").filter(Boolean);

/** Call after drawing a page: its feeds tell whether the user can read the namespace. */
export function rememberScope() {
  if (!current || !feedsInUse().some((feed) => feed.loaded && feed.subject.namespace === current))
    return;
  // Only on entering it, or two tabs would take turns at being the latest.
  if (remembered === current) return;
  remembered = current;
  const names = [...new Set([current, ...recent()])].slice(0, RECENT_MAX);
  localStorage.setItem(`${RECENT} ${session.user}`, names.join(" "));
}

export const scope = () => current;

/** The namespace that the user was last seen to be able to read. */
const usual = () => remembered || recent()[0] || session.home;

/** For a list: takes the scope from the address, or else writes the user's own there. */
export function scopeFromAddress() {
  const asked = parameter("namespace");
  current = asked || (session.everywhere ? "" : usual());
  if (current !== asked) setParameters({ namespace: current });
}

/** For the page of one resource: the lists that it links to should hold it. @param {string} namespace */
export function scopeAround(namespace) {
  const asked = parameter("namespace") || current;
  if (asked || !session.everywhere) current = namespace || asked || usual();
}

/** @type {(path: string) => string} */
export const inScope = (path) => address(path, { namespace: current });

export function knownNamespaces() {
  const listed = watch("namespaces");
  const names = listed.loaded
    ? listed.items.map(({ metadata }) => metadata.name)
    : [session.home, ...recent()];
  const isSandbox = /^lastop-[0-9a-f-]{36}$/;
  return [...new Set([current, ...names])].filter((name) => name && !isSandbox.test(name)).sort();
}

/**
 * Where a new instance goes unless the user says otherwise. It is "" if none was found to allow one,
 * and undefined while Kubernetes is being asked.
 */
export function namespaceToCreateIn() {
  if (current) return may("create", "serviceinstances", current) ? current : "";
  /** @param {string} name */
  const allows = (name) => isAllowed("create", "serviceinstances", name);
  const others = knownNamespaces().filter((name) => !name.startsWith("kube-"));
  const names = [...new Set([session.home || "default", ...recent(), ...others])];
  // This stops at one that has yet to answer, so they are asked one at a time.
  const first = names.slice(0, TRIED_MAX).find((name) => allows(name) !== false);
  if (!first) return "";
  return allows(first) ? first : undefined;
}
