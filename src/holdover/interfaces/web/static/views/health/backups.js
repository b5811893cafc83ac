// The backups. Restoring one is left to whoever runs the server.

import { api } from "../../core/api.js";
import { button, h, table } from "../../core/dom.js";
import { bytes, moment, named, t } from "../../core/words.js";
import { attempt, toast } from "../../parts/notices.js";
import { empty, loaded, prose } from "../../parts/states.js";

export default function backups(signal) {
  const row = (backup) => [moment(backup.at), named("backup", backup.kind), bytes(backup.size), h("code", backup.name)];
  const headings = [t("when"), t("backups.kind"), t("backups.size"), t("backups.name")];
  const draw = (found) =>
    found.length ? table(t("health.backups"), headings, found.map(row)) : empty("backups.none", "forget");
  const list = loaded(signal, (ending) => api("GET", "/backups", { signal: ending }), draw);
  const backUp = async () => {
    if (await attempt(() => api("POST", "/backups"))) toast(t("backups.made"));
    await list.reload();
  };
  return [
    h("div.heading", h("p.lead", prose(t("backups.lead"))), button(t("backups.now"), {}, backUp)),
    h("div.card", list),
  ];
}
