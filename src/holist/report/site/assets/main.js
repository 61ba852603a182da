// Draws the view that the address names, and sets up the keys and the theme.

const TABS = new Map([
  ["overview", ["Overview", overviewView]],
  ["leaderboard", ["Leaderboard", leaderboardView]],
  ["compare", ["Compare", compareView]],
  ["tradeoffs", ["Trade-offs", tradeoffsView]],
  ["instances", ["Instances", instancesView]],
  ["coverage", ["Coverage", coverageView]],
  ["history", ["History", historyView]],
]);
const VIEWS = new Map([
  ...TABS,
  ["model", ["Model", modelView]],
  ["scenario", ["Scenario", scenarioView]],
  ["result", ["Result", resultView]],
]);
const SHORTCUTS = new Map([
  ["/", "#set-q"],
  ["j", "a[rel=next]"],
  ["k", "a[rel=prev]"],
  ["u", "a[rel=up]"],
]);

const main = document.querySelector("main");
let lastPlace = null;

async function render() {
  const address = location.hash;
  const { view, params } = currentRoute();
  const [title, draw] = VIEWS.get(view) ?? ["Not found", () => notFound("page")];
  main.setAttribute("aria-busy", "true");
  let contents;
  try {
    contents = await draw(params);
  } catch (error) {
    console.error(error);
    contents = pageHead(null, "This view could not be shown", error.message);
  }
  if (address !== location.hash) return;

  const focused = document.activeElement;
  const caret = [focused.selectionStart, focused.selectionEnd];
  const scrolled = [...main.querySelectorAll(".table")].map((box) => box.scrollLeft);
  main.replaceChildren(el("div", contents));
  main.removeAttribute("aria-busy");
  main.dataset.address = address;
  document.title = `${title} · ${site.title} · holist`;
  for (const tab of document.querySelectorAll("#tabs a")) {
    tab.ariaCurrent = tab.hash === href(view) ? "page" : null;
  }

  const place = [view, params.name, params.id, params.open, params.page].join();
  if (place === lastPlace) {
    main.querySelectorAll(".table").forEach((box, i) => (box.scrollLeft = scrolled[i] ?? 0));
  } else {
    scrollTo(0, 0);
  }
  // Redrawing must not take the keyboard away from the control that caused it.
  const successor = focused.id ? document.getElementById(focused.id) : null;
  if (lastPlace !== null) (successor ?? main).focus({ preventScroll: true });
  successor?.setSelectionRange?.(...caret);
  lastPlace = place;
}

function notFound(kind) {
  return pageHead(null, `This report has no such ${kind}`, el("a", { href: href("overview") }, "Go to the overview"));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const target = SHORTCUTS.has(event.key) && document.querySelector(SHORTCUTS.get(event.key));
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
}

/** Browsers may refuse storage to a file, and the theme then lasts until the page is closed. */
function rememberedTheme(theme) {
  try {
    if (theme) localStorage.setItem("holist-theme", theme);
    return localStorage.getItem("holist-theme");
  } catch {
    return null;
  }
}

function start() {
  const root = document.documentElement;
  root.dataset.theme = rememberedTheme() ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    rememberedTheme(root.dataset.theme);
  });
  document.getElementById("skip").addEventListener("click", () => main.focus());
  document.getElementById("tabs").append(...[...TABS].map(([view, [title]]) => el("a", { href: href(view) }, title)));
  document.getElementById("made").textContent = `Made by holist ${site.version}. Newest result: ${formatDate(site.newest)}.`;
  addEventListener("hashchange", render);
  addEventListener("keydown", onKey);
  PHONE.addEventListener("change", render);
  render();
}

start();
