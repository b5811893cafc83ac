// Asks for a token, where no link has signed the person in.

import { field, fill, h } from "../core/dom.js";
import { holdToken } from "../core/token.js";
import { t } from "../core/words.js";
import { explained, prose } from "../parts/states.js";
import { brand, switches } from "../parts/switches.js";

/** `problem` is the key of a string, or an error. */
export function showSignIn(root, problem, enter) {
  const input = h("input", { type: "password", required: true, autocomplete: "off", placeholder: "hov_…" });
  const said = h("p.problem", { role: "alert" });
  const submit = (event) => {
    event.preventDefault();
    // It may be pasted with quotes, or with the rest of a header.
    const token = input.value.match(/hov_\w+/)?.[0];
    if (!token) return fill(said, prose(t("signIn.shape")));
    holdToken(token);
    enter();
  };
  if (problem) fill(said, typeof problem === "string" ? prose(t(problem)) : explained(problem));
  document.title = `${t("signIn")} · Holdover`;
  fill(
    root,
    h(
      "main.gate",
      h("div.top", brand(), switches()),
      h(
        "form.card",
        { onsubmit: submit },
        h("h1", t("signIn")),
        h("p.lead", prose(t("signIn.how"))),
        field(t("signIn.token"), input),
        said,
        h("button.primary", t("signIn")),
      ),
    ),
  );
  input.focus();
}
