// Builds elements. Text only ever becomes a text node, so markup in a memory stays text.

import { icon } from "./icons.js";

const isProperties = (value) => value?.constructor === Object;
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("a.quiet", { href }, "text", child). A name with a dash is an attribute, and any other a property. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const properties = isProperties(children[0]) ? children.shift() : {};
  if (classes.length) element.className = classes.join(" ");
  element.append(...present(children)); // first, since a select's value needs its options
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** While `act` runs, a second press does nothing. It is not disabled, which would take the focus away. */
export function button(label, { icon: name, kind, quiet, key, ...properties }, act) {
  const element = h(
    `button${quiet ? ".icon" : ""}${kind ? `.${kind}` : ""}`,
    { type: "button", "aria-keyshortcuts": key, ...(quiet && { title: label, "aria-label": label }), ...properties },
    name && icon(name),
    !quiet && label,
    !quiet && key && h("kbd", { "aria-hidden": true }, key.toUpperCase()),
  );
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await act();
    } finally {
      element.ariaBusy = null;
    }
  };
  return element;
}

export const field = (label, control) => h("label.field", h("span", label), control);

/** `options` are pairs of a value and its label. */
export function select(options, properties) {
  return h(
    "select",
    properties,
    options.map(([value, label]) => h("option", { value }, label)),
  );
}

export function table(caption, headings, rows) {
  const cells = ([first, ...rest]) => [h("th", { scope: "row" }, first), rest.map((cell) => h("td", cell))];
  return h(
    "div.scroller",
    { tabIndex: 0, role: "group", "aria-label": caption },
    h(
      "table",
      h("caption.unseen", caption),
      h(
        "thead",
        h(
          "tr",
          headings.map((heading) => h("th", { scope: "col" }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) => h("tr", cells(row))),
      ),
    ),
  );
}

export function heading(title, lead, ...controls) {
  return h("div.heading", h("div", h("h1", { tabIndex: -1 }, title), lead && h("p.lead", lead)), controls);
}

export const section = (title, ...children) => h("section.section", h("h2", title), children);

/** Calls `act` once typing pauses. A character that an input method is still composing is not yet typed. */
export function whenTyped(input, milliseconds, signal, act) {
  let timer;
  const wait = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(() => signal.aborted || act(), milliseconds);
  };
  input.addEventListener("input", wait);
  input.addEventListener("compositionend", wait);
}

/** Single keys, while the focus is inside `element` and not in a field. */
export function shortcuts(element, signal, actions) {
  const press = (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
    const act = actions[event.key.toLowerCase()];
    if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event);
  };
  element.addEventListener("keydown", press, { signal });
}

export function address(view, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#/${view}?${new URLSearchParams(given)}`;
}
