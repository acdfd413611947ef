// Elements are only ever built here, from nodes and plain text. Nothing is parsed as markup.

/** Make an element from "tag.class.class", optional properties, and children. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  const { style, ...properties } = children[0]?.constructor === Object ? children.shift() : {};
  Object.assign(element.style, style);
  // Children first, since a <select> takes a value only from among its options.
  return Object.assign(fill(element, children), properties);
}

/** Replace an element's children. Null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const drawn = new WeakMap();

/** Draw `data` in `element`, unless it is there already. The keyboard keeps its place. */
export function update(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawn.get(element) === text) return;
  drawn.set(element, text);
  const controls = () => [...element.querySelectorAll("a, button, select")];
  const place = controls().indexOf(document.activeElement);
  fill(element, draw(data));
  if (place >= 0) (controls()[place] ?? controls()[0])?.focus({ preventScroll: true });
}

/** Somebody's own words, kept from changing the direction of the text around them. */
export const words = (text) => h("bdi", text);

export const link = (href, ...children) => h("a", { href }, children);

export const button = (text, onclick, look = "") => h(`button${look}`, { type: "button", onclick }, text);

export const card = (title, ...children) => h("section.card", title && h("h2", title), children);

/** Set what a message has between backticks as code. */
const prose = (text) =>
  typeof text === "string" ? text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", part) : part)) : text;

export const note = (...children) => h("p.note", children.map(prose));

export const warning = (...children) => h("p.notice.warning", children.map(prose));

export const problem = (...children) => h("p.notice.error", { role: "alert" }, children.map(prose));

export const empty = (title, text, ...actions) =>
  h(".empty", h("h2", title), h("p", prose(text)), h(".actions", actions));

export const swatch = (colour) => h("span.swatch", { style: { background: colour } });

export const badge = (text, tone = "") => h(`span.badge${tone && `.${tone}`}`, text);

export const figureOf = (label, value, detail) =>
  h(".figure", h("dt", label), h("dd", value, detail && h("small", detail)));

/** A bar filled to a share from 0 to 1. It only repeats a number that stands beside it. */
export function bar(share, colour) {
  return h("span.bar", h("span", { style: { width: `${100 * Math.min(1, share)}%`, background: colour ?? "" } }));
}

/** `columns` maps each heading to the function that makes its cell. A heading that starts with # is of numbers. */
export function table(label, columns, rows) {
  const shown = Object.entries(columns).filter(([, cell]) => cell);
  const look = (heading) => (heading.startsWith("#") ? ".number" : "");
  const head = shown.map(([heading]) => h(`th${look(heading)}`, { scope: "col" }, heading.replace(/^#/, "")));
  const body = rows.map((row, at) =>
    h(
      "tr",
      shown.map(([heading, cell]) => h(`td${look(heading)}`, cell(row, at))),
    ),
  );
  return h(".scroller", h("table", { ariaLabel: label }, h("thead", h("tr", head)), h("tbody", body)));
}
