// The parts of the navigation, in order. A `group` starts a new heading.

export const SECTIONS = {
  operations: { path: "/", title: "Operations", group: "" },
  marketplace: { path: "/marketplace", title: "Marketplace", group: "Services" },
  instances: { path: "/instances", title: "Instances", group: "" },
  apps: { path: "/apps", title: "Apps", group: "" },
  repositories: { path: "/repositories", title: "Repositories", group: "OSM" },
  clusters: { path: "/clusters", title: "Clusters", group: "Salt" },
  orchestrations: { path: "/orchestrations", title: "Orchestrations", group: "" },
};

/** The list that the current page is, or belongs under. */
export const place = { section: SECTIONS.operations };
