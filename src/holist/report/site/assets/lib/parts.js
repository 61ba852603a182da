// The pieces that views are made of.

function pageHead(kicker, title, lede) {
  return el("header.page-head", kicker && el("p.kicker", kicker), el("h1", title), lede && el("p.lede", lede));
}

function section(title, note, ...contents) {
  return el("section", el("h2", title), note && el("p.note", note), contents);
}

function card(title, note, ...contents) {
  return el("section.card", el("h3", title), note && el("p.note", note), contents);
}

function notice(...contents) {
  return el("p.notice", { role: "note" }, contents);
}

function empty(...contents) {
  return el("p.empty", contents);
}

/** A fold whose `contents` are made only when it is first opened. */
function onDemand(name, summary, contents) {
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(el("div.unfolded", contents()));
  return el(name, { ontoggle }, el("summary", summary));
}

/** A menu that sets `key` in the address. An option is a value, or a value and its label. */
function menu(label, key, options, value, alsoSet = {}) {
  const onchange = (event) => update({ ...alsoSet, [key]: event.target.value });
  const items = options.map((option) => {
    const [id, text] = Array.isArray(option) ? option : [option, option];
    return el("option", { value: id, selected: id === (value ?? "") }, text);
  });
  return el("label.field", el("span", label), el("select", { id: `set-${key}`, onchange }, items));
}

function searchBox(label, value, alsoSet = {}) {
  const search = (event) => event.isComposing || update({ ...alsoSet, q: event.target.value });
  const attributes = { id: "set-q", type: "search", value, placeholder: "Press / to search" };
  return el("label.field.grow", el("span", label), el("input", { ...attributes, oninput: search, oncompositionend: search }));
}

function chip(id, pressed, onclick, ...contents) {
  return el("button.chip", { id, type: "button", "aria-pressed": String(pressed), onclick }, contents);
}

/** One page of `items`, and the links to its neighbours. */
function paged(items, asked, size) {
  const pages = Math.ceil(items.length / size);
  const page = Math.min(Math.max(Math.floor(asked) || 1, 1), pages);
  const start = (page - 1) * size;
  const some = items.slice(start, start + size);
  const position = `${formatCount(start + 1)}–${formatCount(start + some.length)} of ${formatCount(items.length)}`;
  return { some, links: pager(position, page > 1 && { page: page - 1 }, page < pages && { page: page + 1 }) };
}

function pager(position, previous, next) {
  const step = (rel, changes, text) =>
    changes ? el("a.button", { id: `go-${rel}`, rel, href: hrefWith(changes) }, text) : el("span.button.disabled", text);
  return el("nav.pager", { "aria-label": "Pages" }, step("prev", previous, "← Previous"), el("span", position), step("next", next, "Next →"));
}

function commandBox(command) {
  const code = el("code", command);
  return el("div.command", code, copyButton("Copy", command, code));
}

/** `shown` is the element that holds `text`. */
function copyButton(label, text, shown) {
  const copy = async (event) => {
    getSelection().selectAllChildren(shown);
    // Without the clipboard, as over plain HTTP, the selection is left for the reader to copy.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    event.target.textContent = copied ? "Copied" : "Selected";
  };
  return el("button.copy", { type: "button", onclick: copy }, label);
}

/** Goes beside any value that lacks some of its instances. */
function unansweredMark(text) {
  return text && el("small.problem.unanswered", text);
}

function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return el("dl.facts", known.map(([name, value]) => el("div", el("dt", name), el("dd", value))));
}

/** A value above its interval, unless that has no width to show, as with a stated cost. */
function estimate({ value, ci }, unit, format = formatValue) {
  const exact = ci && formatNumber(ci[0], unit) === formatNumber(ci[1], unit);
  return el("span.estimate", el("b", format(value, unit)), !exact && [" ", el("small", formatInterval(ci, unit))]);
}

function unmeasured(reason, heading = "Not measured") {
  const words = (reason ?? "").split(/(--[\w-]+)/).map((part, i) => (i % 2 ? el("span.flag", part) : part));
  return el("span.unmeasured", el("b", heading), " ", el("small", words));
}

/**
 * A column has a `label` and a `cell(row)`, and may have a `note` and a `class`. One with a `key`
 * and a `sortBy(row)` can be sorted, at first upwards if it is `ascending`. A phone shows no
 * notes and only labels that are text, so there a `name` stands for both.
 */
function table(columns, rows, className = "") {
  const { sort = "" } = currentRoute().params;
  const descending = sort.startsWith("-");
  const sorted = columns.find((column) => column.sortBy && column.key === sort.replace(/^-/, ""));
  const heads = columns.map((column) => tableHead(column, column === sorted, descending));
  const body = (sorted ? sortRows(rows, sorted.sortBy, descending) : rows).map((row) =>
    el("tr", columns.map((column, i) => tableCell(column, row, i === 0))));
  const whole = el("table", { class: className }, el("thead", el("tr", heads)), el("tbody", body));
  return el("div.table", { tabindex: 0 }, whole);
}

function tableHead(column, isSorted, descending) {
  const order = isSorted && (descending ? "descending" : "ascending");
  const nextDescends = isSorted ? !descending : !column.ascending;
  const onclick = () => update({ sort: (nextDescends ? "-" : "") + column.key });
  const label = column.sortBy ? el("button", { id: `sort-${column.key}`, type: "button", onclick }, column.label) : column.label;
  return el("th", { scope: "col", class: column.class, "aria-sort": order }, label, column.note && el("small", column.note));
}

function tableCell(column, row, first) {
  const attributes = { class: column.class, scope: first && "row", "data-label": column.name ?? (typeof column.label === "string" && column.label) };
  return el(first ? "th" : "td", attributes, column.cell(row));
}

/** What was not measured goes last, in either direction. */
function sortRows(rows, sortBy, descending) {
  const order = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  const known = rows.filter((row) => sortBy(row) != null);
  known.sort((a, b) => order(sortBy(a), sortBy(b)) * (descending ? -1 : 1));
  return [...known, ...rows.filter((row) => sortBy(row) == null)];
}
