// The page's tables, which sort by any column and filter by any text.

const FIRST_ROWS = 10;

// `value` is a key or a function of the row. Options: `format` (of a number), `draw` (of the row, in its place),
// `long` (text that is cut until it has the focus) and `bar` (shade the cell by its share of the largest).
function column(title, value, options = {}) {
  return {title, value: typeof value === "string" ? (row) => row[value] : value, ...options};
}

const timeColumn = (title, value, options) => column(title, value, {format: duration, ...options});
const countColumn = (title, value) => column(title, value, {format: count});
const isMissing = (value) => value === undefined || value === null || value === "" || Number.isNaN(value);

// A long C++ name shows its return type and namespaces only while it has the focus, so that what is cut is its end.
function foldedName(name) {
  const prefix = name.length > 44 && name.match(/^(void )?((\w+|\(anonymous namespace\))::)*/)[0];
  return prefix ? [html("span", {class: "prefix"}, prefix), name.slice(prefix.length)] : name;
}

function cell(row, {value: valueOf, format, draw, long, largest}) {
  const value = valueOf(row);
  if (isMissing(value)) return html("td", {});
  if (draw) return html("td", {}, draw(row));
  if (!format) return html("td", long ? {class: "text long", title: value, tabindex: value.length > 20 ? 0 : undefined}
    : {class: "text"}, long ? foldedName(value) : value);
  const bar = largest && `background: linear-gradient(to left, var(--bar) ${100 * Math.abs(value) / largest}%, #0000 0)`;
  return html("td", {style: bar || undefined}, format(value));
}

function compareValues(a, b) {
  if (isMissing(a) || isMissing(b)) return isMissing(b) - isMissing(a);
  return a < b ? -1 : a > b ? 1 : 0;
}

// A section with a table. Columns that no row has a value for are left out. `omitted` rows are not in the file.
function tableSection(title, rows, allColumns, omitted) {
  if (!rows?.length) return null;
  const columns = allColumns.filter(({value}) => rows.some((row) => !isMissing(value(row)))).map((each) => (
    {...each, largest: each.bar && rows.reduce((most, row) => Math.max(most, Math.abs(each.value(row)) || 0), 0)}));
  const texts = columns.filter((each) => !each.format && !each.draw);
  const sorted = [...rows], body = html("tbody", {}), status = html("span", {class: "faint", role: "status"});
  let showsAll = false;

  function show() {
    const wanted = search.value.toLowerCase();
    const found = sorted.filter((row) => !wanted ||
      texts.some(({value}) => String(value(row) ?? "").toLowerCase().includes(wanted)));
    const shown = showsAll ? found : found.slice(0, FIRST_ROWS);
    body.replaceChildren(...shown.map((row) => html("tr", {}, columns.map((each) => cell(row, each)))));
    more.hidden = found.length <= FIRST_ROWS;
    more.textContent = showsAll ? `Show the first ${FIRST_ROWS}` : `Show all ${count(found.length)}`;
    status.textContent = (wanted ? ` ${count(found.length)} of ${count(rows.length)} rows match.` : "") +
      (omitted ? ` ${count(omitted)} later rows are not in this file: iprof-c -j has them.` : "");
  }

  function sortBy(index) {
    const first = texts.includes(columns[index]) ? "ascending" : "descending";
    const other = first === "ascending" ? "descending" : "ascending";
    const order = headers[index].getAttribute("aria-sort") === first ? other : first;
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[index].setAttribute("aria-sort", order);
    const {value} = columns[index];
    sorted.sort((a, b) => (order === "ascending" ? 1 : -1) * compareValues(value(a), value(b)));
    show();
  }

  const search = html("input", {type: "search", placeholder: "Search", "aria-label": `Search ${title}`, input: show});
  const more = html("button", {class: "control", click: () => { showsAll = !showsAll; show(); }});
  const headers = columns.map((each, index) => html("th", {scope: "col", class: texts.includes(each) ? "text" : undefined},
    html("button", {click: () => sortBy(index)}, each.title)));
  show();
  return section(title, rows.length > 1 && search,
    html("div", {class: "scroll", tabindex: 0, role: "region", "aria-label": title},
      html("table", {}, html("thead", {}, html("tr", {}, headers)), body)), more, status);
}

// Columns for a list that the page knows nothing special of: a key's ending tells its unit.
function plainColumns(rows) {
  const keys = new Set(rows.flatMap((row) => Object.keys(row).filter((key) => typeof row[key] !== "object")));
  return [...keys].map((key) => {
    const title = key.replace(/_ns$/, "").replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
    if (rows.some((row) => typeof row[key] === "string")) return column(title, key, {long: true});
    if (key.endsWith("_ns")) return timeColumn(title, key);
    return column(title, key, {format: key.endsWith("bytes") ? size : /^(pid|tid|line|rank)$/.test(key) ? String : count});
  });
}
