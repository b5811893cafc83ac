// What the shell and the sign-in form both have.

import { button, h } from "../core/dom.js";
import { language, switchLanguage, switchTheme } from "../core/preferences.js";
import { t } from "../core/words.js";

export const brand = () => h("div.brand", h("img", { src: "/page/icon.svg", alt: "" }), "Holdover");

export function switches() {
  const other = language() === "zh" ? "en" : "zh-CN";
  return [
    button(t("otherLanguage"), { kind: "plain", lang: other }, switchLanguage),
    button(t("theme"), { icon: "theme", quiet: true }, switchTheme),
  ];
}
