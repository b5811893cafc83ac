// The language and the theme. Each follows the browser until the person chooses.

const changes = new EventTarget();
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function language() {
  const spoken = [localStorage.getItem("holdover.language"), ...navigator.languages];
  return spoken.map((tag) => tag?.slice(0, 2)).find((tag) => tag === "en" || tag === "zh") ?? "en";
}

/** For dates and numbers: the browser's own variety of the language, such as en-GB. */
export function locale() {
  return language() === "zh" ? "zh-CN" : (navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? "en");
}

export function applyPreferences() {
  document.documentElement.lang = language() === "zh" ? "zh-CN" : "en";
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
