// The language and the theme. Each follows the browser until the person chooses.

const changes = new EventTarget();
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let chosen;

export const language = () => chosen.language;

/** For dates and numbers: the browser's own variety of the language, such as en-GB. */
export const locale = () => chosen.locale;

export function applyPreferences() {
  const spoken = [localStorage.getItem("holdover.language"), ...navigator.languages];
  const isChinese = spoken.find((tag) => /^(en|zh)\b/.test(tag))?.startsWith("zh");
  const english = navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? "en";
  chosen = isChinese ? { language: "zh", locale: "zh-CN" } : { language: "en", locale: english };
  document.documentElement.lang = chosen.locale;
  document.documentElement.dataset.theme = localStorage.getItem("holdover.theme") ?? "";
}

export function switchLanguage() {
  localStorage.setItem("holdover.language", language() === "zh" ? "en" : "zh");
  applyPreferences();
  changes.dispatchEvent(new Event("change"));
}

/** Switching back to what the system has follows the system again. */
export function switchTheme() {
  if (localStorage.getItem("holdover.theme") === (systemIsDark.matches ? "light" : "dark")) {
    localStorage.removeItem("holdover.theme");
  } else {
    localStorage.setItem("holdover.theme", systemIsDark.matches ? "light" : "dark");
  }
  applyPreferences();
}

export function whenPreferencesChange(act) {
  changes.addEventListener("change", act);
}
