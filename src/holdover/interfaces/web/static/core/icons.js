// Line icons on a grid of 24.

const PATHS = {
  memories: "M7 4h10a1 1 0 0 1 1 1v15l-6-4-6 4V5a1 1 0 0 1 1-1z",
  review: "M4 13l2.5-8h11l2.5 8v6H4zM4 13h5l1 2.5h4l1-2.5h5",
  why: "M4 6h16M4 12h11M4 18h6",
  sessions: "M5 5h14a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-8l-4 4v-4H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1z",
  health: "M3 12h4l3-7 4 14 3-7h4",
  search: "M11 5a6 6 0 1 0 0 12 6 6 0 0 0 0-12zM15.5 15.5L20 20",
  add: "M12 5v14M5 12h14",
  edit: "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
  pin: "M9 4h6l-.5 6 3 4h-11l3-4zM12 14v6",
  unpin: "M9 4h6l-.5 6 3 4h-11l3-4zM12 14v6",
  done: "M5 12.5l4.5 4.5L19 7.5",
  forget: "M4 5h16v4H4zM6 9v10h12V9M10 13h4",
  restore: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  erase: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  close: "M6 6l12 12M18 6L6 18",
  back: "M14 6l-6 6 6 6",
  leave: "M10 5H5v14h5M15 8l4 4-4 4M19 12H9",
  theme: "M12 4a8 8 0 1 0 8 9.5A6.5 6.5 0 0 1 12 4z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  note: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 11v5M12 8v.1",
};

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function icon(name) {
  return svg("svg", { class: "glyph", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
