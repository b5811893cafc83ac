// Health: how the store is doing, and its tags, tidy runs, backups and audit log.

import { address, h, heading } from "../core/dom.js";
import { t } from "../core/words.js";
import audit from "./health/audit.js";
import backups from "./health/backups.js";
import overview from "./health/overview.js";
import tags from "./health/tags.js";
import tidying from "./health/tidying.js";

const PARTS = { overview, tags, tidying, backups, audit };

export default function health({ parameters, signal }) {
  const chosen = Object.hasOwn(PARTS, parameters.get("part")) ? parameters.get("part") : "overview";
  const link = (part) =>
    h(
      "a",
      { href: address("health", { part }), ...(part === chosen && { "aria-current": "page" }) },
      t(`health.${part}`),
    );
  return [
    heading(t("nav.health")),
    h("nav.tabs", { "aria-label": t("nav.health") }, Object.keys(PARTS).map(link)),
    PARTS[chosen](signal, parameters),
  ];
}
