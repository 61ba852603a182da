// The address holds the whole state of a view, so that any view can be linked to.

function currentRoute() {
  return routeOf(location.hash);
}

function routeOf(address) {
  const [, view, query] = address.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

function href(view, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return `#/${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

function hrefWith(changes) {
  const { view, params } = currentRoute();
  return href(view, { ...params, ...changes });
}

/** Changes the view's settings without adding a step to the browser's history. */
function update(changes) {
  location.replace(hrefWith(changes));
}

/** The choice that the address names, or else the first. */
function chosen(value, choices) {
  return choices.includes(value) ? value : choices[0];
}

function modelLink(label) {
  return el("a.name", { href: href("model", { name: label }), title: label }, breakable(shortName(label)));
}

function scenarioLink(name) {
  return el("a.name", { href: href("scenario", { name }), title: name }, breakable(shortScenario(name)));
}

/** Lets a long name wrap at its punctuation. */
function breakable(name) {
  return name.split(/(?<=[/:,=_+])/).flatMap((part, i) => (i ? [el("wbr"), part] : part));
}
