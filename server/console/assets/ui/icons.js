import { h } from "../lib/dom.js";

/** Strokes on a square of 20. */
const PATHS = {
  operations: "M2 10h3.5L8 4l4 12 2.5-6H18",
  marketplace: "M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 11.5H17V17h-5.5z",
  instances: "M4 5c0-3 12-3 12 0s-12 3-12 0v10c0 3 12 3 12 0V5M4 10c0 3 12 3 12 0",
  apps: "M10 2l7 4v8l-7 4-7-4V6zM3 6l7 4 7-4M10 10v8",
  repositories: "M2 8h5v4H2zM13 3h5v4h-5zM13 13h5v4h-5zM7 10h3M13 5h-3v10h3",
  clusters: "M3 3h14v6H3zM3 11h14v6H3zM6 6h.1M6 14h.1",
  orchestrations: "M3 5l1.5 1.5L7 4M3 11l1.5 1.5L7 10M10 5h7M10 11h7M10 16h7M5 16h.1",
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5L5 15",
  more: "M4 9.5v1M10 9.5v1M16 9.5v1",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  alert: "M10 4v7M10 15.5v.1",
  clock: "M10 3a7 7 0 100 14 7 7 0 000-14zM10 6.5V10l2.5 1.5",
  spinner: "M10 3a7 7 0 107 7",
  dash: "M5 10h10",
  search: "M9 3a6 6 0 100 12A6 6 0 009 3zM13.5 13.5L17 17",
  lock: "M5 9h10v8H5zM7 9V6a3 3 0 016 0v3",
  theme: "M16.5 11.5A7 7 0 018.5 3.5a7 7 0 108 8z",
  external: "M8 4H4v12h12v-4M11 3h6v6M17 3l-8 8",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @type {(name: IconName) => View} */
export const icon = (name) =>
  h(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 20 20", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
