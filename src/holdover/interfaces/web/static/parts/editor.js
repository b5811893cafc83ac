// The form that adds a memory, or changes one where it stands.

import { api, memoryPath } from "../core/api.js";
import { button, field, fill, h, select } from "../core/dom.js";
import { catchUp, outline } from "../core/live.js";
import { named, t } from "../core/words.js";
import { TYPES } from "./memory.js";
import { toast } from "./notices.js";
import { explained } from "./states.js";

const MERGED_MILLISECONDS = 1000; // a new memory is created and updated at one time
let editors = 0;

function valuesOf({ content, type, importance, tags, project }) {
  return {
    content: content.value.trim(),
    type: type.value || null,
    importance: Number(importance.value) || null,
    tags: tags.value
      .split(/[,，、]/)
      .map((tag) => tag.trim())
      .filter(Boolean),
    project: project.value.trim(),
  };
}

async function add({ project, tags, ...values }) {
  const body = { ...values, tags: tags.length ? tags : null, scope: project ? "project" : "global" };
  const memory = await api("POST", "/memories", { query: { project }, body });
  const isMerged = new Date(memory.updated_at) - new Date(memory.created_at) > MERGED_MILLISECONDS;
  toast(t(isMerged ? "editor.merged" : memory.replaces.length ? "editor.replaced" : "editor.added"));
}

/** Only what the person changed is sent, so that a change made elsewhere meanwhile stands. */
async function revise(memory, values, initial) {
  const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(initial[name]);
  const { project, ...body } = Object.fromEntries(Object.entries(values).filter(differs));
  if (project !== undefined) body.scope = project ? "project" : "global";
  if (!Object.keys(body).length) return;
  await api("PATCH", memoryPath(memory.id), { query: { project }, body });
  toast(t("editor.saved"));
}

function controlsFor(memory, project, listId) {
  const automatic = memory ? [] : [["", t("editor.automatic")]];
  const levels = [1, 2, 3, 4, 5].map((level) => [level, t(`importance.${level}`)]);
  return {
    content: h("textarea", { required: true, dir: "auto", value: memory?.content, placeholder: t("editor.example") }),
    type: select([...automatic, ...TYPES.map((type) => [type, named("type", type)])], { value: memory?.type }),
    importance: select([...automatic, ...levels], { value: memory?.importance }),
    tags: h("input", { value: memory?.tags.join(", "), placeholder: t("editor.commas"), autocomplete: "off" }),
    project: h("input", { value: memory ? memory.project : project, placeholder: t("global"), list: listId }),
  };
}

/** Without a `memory` it adds one, by default to `project`. It calls `close` when it is finished with. */
export function editor({ memory, project, close }) {
  const listId = `projects-${editors++}`;
  const controls = controlsFor(memory, project, listId);
  const initial = valuesOf(controls);
  const problem = h("p.problem", { role: "alert" });

  async function save(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await (memory ? revise(memory, valuesOf(controls), initial) : add(valuesOf(controls)));
      close();
      await catchUp();
    } catch (error) {
      fill(problem, explained(error));
    }
    form.ariaBusy = null;
  }

  function press(event) {
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && event.target === controls.content && !event.shiftKey) {
      event.preventDefault();
      form.requestSubmit();
    }
    event.stopPropagation();
  }

  const { content, ...details } = controls;
  const form = h(
    "form.editor",
    { onsubmit: save, onkeydown: press, "aria-label": t(memory ? "action.edit" : "memories.add") },
    field(t("field.content"), content),
    h(
      "div.fields",
      Object.entries(details).map(([name, control]) => field(t(`field.${name}`), control)),
    ),
    h(
      "datalist",
      { id: listId },
      outline.projects.map((name) => h("option", { value: name })),
    ),
    problem,
    h("div.buttons", h("span.hint", t("editor.keys")), button(t("cancel"), {}, close), h("button.primary", t("save"))),
  );
  queueMicrotask(() => content.focus());
  return form;
}
