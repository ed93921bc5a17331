// What the parts of the report's page share: making elements, and writing numbers.
// Names come from the traced program. They reach the page only as text nodes and attribute values, never as markup.
"use strict";

// Control characters and direction overrides are shown as escapes.
function visible(text) {
  return String(text).replace(/[\p{Cc}\p{Cf}]/gu, (letter) => `\\u{${letter.codePointAt(0).toString(16)}}`);
}

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value !== undefined) node.setAttribute(key, visible(value));
  }
  for (const child of children.flat(Infinity))
    if (child || child === 0) node.append(child instanceof Node ? child : visible(child));
  return node;
}

// An attribute whose value is a function is a listener. Children may be nested in lists; null and false are skipped.
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function section(title, control, ...children) {
  return html("section", {id: title.toLowerCase().replaceAll(" ", "-")},
    html("div", {class: "head"}, html("h2", {}, title), control), children);
}

const note = (...children) => html("p", {class: "faint"}, children);

function scaled(value, units) {
  let step = 0;
  for (; Math.abs(value) >= 1000 && step < units.length - 1; step++) value /= 1000;
  return `${step ? value.toFixed(2) : Math.round(value)} ${units[step]}`;
}

const duration = (ns) => scaled(ns, ["ns", "µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);
const count = (number) => number.toLocaleString("en-US", {maximumSignificantDigits: Number.isInteger(number) ? 21 : 4});
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const deviceTitle = (row) => row.title ?? `Device ${row.device} on ${row.host}`;

function place(site) {
  const where = site.file ? site.file.split("/").pop() + (site.line ? `:${site.line}` : "")
    : site.module?.split("/").pop();
  return [where, site.function].filter(Boolean).join(" in ");
}
