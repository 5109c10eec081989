import { isBindable } from "../model/services.js";
import { tag } from "./widgets.js";

/** @type {(offering: Offering | undefined, plan: Plan) => View} */
export const planTags = (offering, plan) => [
  plan.free !== undefined && tag(plan.free ? "Free" : "Paid"),
  isBindable(offering, plan) && tag("Bindable"),
  plan.namespaceSelector && tag("Some namespaces only"),
  plan.removed && tag("No longer offered"),
];
