// The marketplace, and the page of one offering.

import { watch } from "../api/feeds.js";
import { orderService } from "../dialogs/wizard.js";
import { h } from "../lib/dom.js";
import { parameter } from "../lib/router.js";
import { count, searchFor, textIn } from "../lib/text.js";
import { inScope, namespaceToCreateIn, scope, scopeAround } from "../model/scope.js";
import { offeringNamed, plansOnOffer, planTitle, titleOf, wordsOf } from "../model/services.js";
import { unavailable } from "../ui/loading.js";
import { planTags } from "../ui/plan.js";
import { noMatch, paged, searchBox, table, toolbar } from "../ui/table.js";
import {
  blank,
  button,
  code,
  externalLink,
  facts,
  heading,
  ifAllowed,
  muted,
  notice,
  panel,
  PRIMARY,
  subline,
  tag,
} from "../ui/widgets.js";

const TAGS_ON_CARD = 3;

/** The props of a button that opens the wizard. */
export function mayOrder() {
  const namespace = namespaceToCreateIn();
  if (namespace === undefined) return { disabled: true, title: "Checking your rights…" };
  return scope() || namespace
    ? ifAllowed(!!namespace)
    : { disabled: true, title: "Choose a namespace in which you may create instances." };
}

/** @type {(offering: Offering) => string} */
export const offeringPath = ({ metadata }) => `/marketplace/${metadata.name}`;

/** @type {(offering: Offering | undefined) => View} */
export function brokerOf(offering) {
  const { brokerRef, bundleRef } = offering?.spec ?? {};
  return brokerRef?.name ?? (bundleRef && ["lastop ", muted(`(bundle ${bundleRef.name})`)]);
}

/** @type {(offering: Offering | undefined, most?: number) => View} */
export const tagsOf = (offering, most) =>
  !!offering?.spec.tags?.length &&
  h("div", { class: "row tight" }, offering.spec.tags.slice(0, most).map(tag));

/** Its initial, in a colour of its own. Catalogs' icons are elsewhere, and so are not loaded. @param {string} title */
function monogram(title) {
  const hue = [...title].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 157, 0) + 155;
  const style = { background: `oklch(0.5 0.11 ${hue})` };
  return h("span", { class: "monogram", "aria-hidden": true, style }, [...title][0]?.toUpperCase());
}

/** @param {Offering} offering */
function card(offering) {
  const title = titleOf(offering);
  const provider = textIn(offering.spec.metadata?.providerDisplayName);
  return h(
    "li",
    { key: offering.metadata.uid, class: "card" },
    h(
      "header",
      {},
      monogram(title),
      h(
        "div",
        {},
        h("h2", {}, h("a", { href: offeringPath(offering) }, title)),
        subline(provider || offering.spec.name),
      ),
    ),
    h("p", { class: "summary" }, offering.spec.description),
    tagsOf(offering, TAGS_ON_CARD),
    h(
      "footer",
      {},
      muted(count(plansOnOffer(offering).length, "plan")),
      button("Create", () => orderService(offering), {
        "aria-label": `Create ${title}`,
        ...mayOrder(),
      }),
    ),
  );
}

export function marketplacePage() {
  const feed = watch("serviceofferings");
  const offered = feed.items.filter(({ spec }) => !spec.removed);
  const fits = searchFor(parameter("q"));
  const shown = offered.filter((offering) => fits(...wordsOf(offering)));
  const cards = () => paged(shown, (page) => h("ul", { class: "cards" }, page.map(card)), 48);
  const empty = blank("marketplace", "No services are on offer yet", [
    "An administrator adds them with a ",
    code("ServiceBundle"),
    " or a ",
    code("ServiceBroker"),
    ".",
  ]);
  return [
    heading("Marketplace", { below: "Services that you can create and bind to your apps." }),
    unavailable("the marketplace", feed) ??
      (offered.length
        ? [toolbar(searchBox("Search services")), shown.length ? cards() : noMatch()]
        : empty),
  ];
}

/** @param {Offering} offering */
function plansTable(offering) {
  /** @param {Plan} plan */
  const create = (plan) =>
    button("Create", () => orderService(offering, plan), {
      "aria-label": `Create with plan ${planTitle(plan)}`,
      ...mayOrder(),
    });
  return table("Plans", offering.spec.removed ? [] : plansOnOffer(offering), ({ name }) => name, [
    {
      title: "Plan",
      width: "22%",
      cell: (plan) => [
        h("strong", {}, planTitle(plan)),
        planTitle(plan) !== plan.name && subline(plan.name),
      ],
    },
    { title: "Description", cell: (plan) => plan.description },
    {
      title: "Terms",
      width: "22%",
      cell: (plan) => h("div", { class: "row tight" }, planTags(offering, plan)),
    },
    { title: "Actions", width: "6.5rem", actions: true, cell: create },
  ]);
}

/** @param {string} name */
export function offeringPage(name) {
  scopeAround("");
  const offering = offeringNamed(name);
  const above = h("a", { href: inScope("/marketplace") }, "Marketplace");
  if (!offering)
    return [
      heading(name, { above }),
      unavailable("the marketplace", watch("serviceofferings")) ??
        blank("search", "There is no such service"),
    ];

  const { description, metadata = {}, removed } = offering.spec;
  const about = textIn(metadata.longDescription);
  const actions =
    !removed &&
    button("Create an instance", () => orderService(offering), { ...PRIMARY, ...mayOrder() });
  return [
    heading(titleOf(offering), { above, below: description, actions }),
    removed && notice("warn", "It is no longer offered. Its instances go on working."),
    panel(
      "About",
      facts([
        ["Description", about && h("span", { class: "prose" }, about)],
        ["Offering", code(name)],
        ["Provider", textIn(metadata.providerDisplayName)],
        ["Broker", brokerOf(offering)],
        ["Tags", tagsOf(offering)],
        ["Documentation", externalLink(textIn(metadata.documentationUrl))],
        ["Support", externalLink(textIn(metadata.supportUrl))],
      ]),
    ),
    !removed && panel("Plans", plansTable(offering)),
  ];
}
