// The namespace that lists show, or "" for all of them.

import { watch } from "../api/feeds.js";
import { session } from "../api/session.js";
import { address, parameter, setParameters } from "../lib/router.js";

const RECENT = "lastop-namespaces";
const RECENT_MAX = 10;

let current = "";

/** The ones this user has looked at, latest first, for those who cannot list them. @returns {string[]} */
const recent = () => localStorage.getItem(`${RECENT} ${session.user}`)?.split(" ") ?? [];

/** @param {string} namespace */
function enter(namespace) {
  if (namespace && namespace !== current) {
    const names = [...new Set([namespace, ...recent()])].slice(0, RECENT_MAX);
    localStorage.setItem(`${RECENT} ${session.user}`, names.join(" "));
  }
  current = namespace;
}

export const scope = () => current;

/** For a list: takes the scope from the address, or else writes the user's own there. */
export function scopeFromAddress() {
  const asked = parameter("namespace");
  enter(asked || (session.everywhere ? "" : current || recent()[0] || session.home));
  if (current !== asked) setParameters({ namespace: current });
}

/** For the page of one resource: the lists that it links to should hold it. @param {string} namespace */
export function scopeAround(namespace) {
  if (current || !session.everywhere) enter(namespace || current || recent()[0] || session.home);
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
