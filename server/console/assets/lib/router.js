// The address holds all that a page shows, so that it can be shared.

import { focusOn, redraw } from "./dom.js";

/** @type {(name: string) => string} */
export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** @type {(path: string, parameters: Record<string, string>) => string} */
export function address(path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${path}?${query}` : path;
}

/**
 * The current address with other parameters; an empty one is removed.
 * @param {Record<string, string>} changes
 */
export function addressWith(changes) {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  return address(location.pathname, { ...current, ...changes });
}

/** @param {Record<string, string>} changes */
export function setParameters(changes) {
  history.replaceState(null, "", addressWith(changes));
  redraw();
}

/** @param {string} to */
export function navigate(to) {
  const from = location.pathname;
  history.pushState(null, "", to);
  if (location.pathname !== from) {
    scrollTo(0, 0);
    focusOn("main");
  }
  redraw();
}

/**
 * The segments that stand where `pattern` has a "*", or null if the path does not fit.
 * @param {string} pattern
 */
export function match(pattern) {
  const wanted = pattern.split("/").filter(Boolean);
  const actual = location.pathname.split("/").filter(Boolean);
  const fits = wanted.every((part, i) => part === "*" || part === actual[i]);
  return fits && wanted.length === actual.length
    ? actual.filter((_, i) => wanted[i] === "*")
    : null;
}

export function followLinks() {
  addEventListener("popstate", redraw);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!link || link.target || link.hash || link.origin !== location.origin || modified) return;
    event.preventDefault();
    navigate(link.href);
  });
}
