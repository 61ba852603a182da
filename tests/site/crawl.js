// Follows the report's links, opens its folds and tries its controls. Gives what it found wrong.
async () => {
  const LEFTOVERS = /undefined|NaN|Infinity|\[object|has no such/;
  const [queue, counts, faults, visited] = [["#/overview"], new Map(), [], []];
  // Navigating takes far longer than drawing, so the address is kept here. Other tests navigate.
  let here;
  currentRoute = () => routeOf(here);
  update = (changes) => (here = hrefWith(changes));

  async function draw() {
    const { view, params } = currentRoute();
    const page = el("div", await VIEWS.get(view)[1](params));
    for (let fold; (fold = page.querySelector("details:not([open])")); ) {
      fold.open = true;
      fold.dispatchEvent(new Event("toggle"));
    }
    const markup = page.innerHTML.replaceAll(/is undefined|="false"/g, "");
    // A prompt or a recipe may well hold JSON.
    const [leftover] = markup.match(LEFTOVERS) ?? markup.replaceAll(/<pre.*?<\/pre>/gs, "").match(/\b(null|false)\b/) ?? [];
    if (leftover) faults.push(`${here} says ${leftover}`);
    if (!page.querySelector("h1")) faults.push(`${here} has no heading`);
    visited.push(here);
    return page;
  }

  function follow(address) {
    const { view, params } = routeOf(address);
    const scenario = params.scenario ?? site.scenarios[0].name;
    const kind = [view, scenario, params.name, ...["open", "release", "gold", "show"].map((key) => key in params)].join();
    if (queue.includes(address) || counts.get(kind) === (params.open ? 3 : params.id ? 12 : 1)) return;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    queue.push(address);
  }

  async function tryControls(page, address) {
    for (const control of page.querySelectorAll("option:not(:checked), .chip, th:last-child button")) {
      here = address;
      if (control.matches("button")) control.click();
      else Object.assign(control.parentNode, { value: control.value }).dispatchEvent(new Event("change"));
      await draw();
    }
  }

  document.querySelectorAll("#tabs a").forEach((link) => follow(link.hash));
  for (const address of queue) {
    here = address;
    const page = await draw();
    main.replaceChildren(page);
    if (document.documentElement.scrollWidth > innerWidth) faults.push(`${here} is too wide`);
    const clipped = [...page.querySelectorAll(".table:not(:has(.matrix))")].find((box) => box.scrollWidth > box.clientWidth);
    if (clipped) faults.push(`${here} clips the table of ${clipped.querySelector("tr").textContent}`);
    page.querySelectorAll('a[href^="#/"]').forEach((link) => follow(link.getAttribute("href")));
    if (!address.includes("?")) await tryControls(page, address);
  }
  return { faults, visited };
}
