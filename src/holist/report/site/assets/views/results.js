// The pages of a model, of a scenario, and of one model on one scenario.

async function modelView(params) {
  const runs = runsByModel.get(params.name);
  if (!runs) return notFound("model");
  const { access, parameters } = modelsByLabel.get(params.name);
  const run = runs.find((each) => each.scenario === params.scenario) ?? runs[0];
  const measuredAgain = site.runs.some((each) => each.model === params.name && !each.current);
  const columns = site.categories.map((category) => ({ label: capital(category), cell: (each) => cellTile(each, category) }));
  return [
    pageHead("Model", breakable(params.name)),
    facts([
      ["Access", access ?? "not known"],
      ["Parameters", parameters ? formatSize(parameters) : "not known"],
      ["Scenarios", `${runs.length} of ${site.scenarios.length}`],
      ["History", (measuredAgain || site.releases.length > 0) && el("a", { href: href("history", { model: params.name }) }, "Releases and drift")],
    ]),
    table([{ label: "Scenario", cell: (each) => [scenarioLink(each.scenario), problemNote(each)] }, ...columns], runs, "heat"),
    section("In detail", null,
      el("div.controls", menu("Scenario", "scenario", runs.map((each) => each.scenario), run.scenario), instancesButton(run)),
      await diagnostics(run), await recipeCard(run)),
  ];
}

async function scenarioView(params) {
  const scenario = site.scenarios.find(({ name }) => name === params.name);
  if (!scenario) return notFound("scenario");
  const board = await loadBoard(await loadEdition(), scenario.name);
  const models = modelsInOrder(board);
  const run = findRun(scenario.name, chosen(params.model, models));
  return [
    pageHead("Scenario", breakable(scenario.name), scenarioFacts(scenario)),
    warningList(board.cautions),
    heatMap(board),
    section("In detail", null,
      el("div.controls", menu("Model", "model", models.map((model) => [model, shortName(model)]), run.model), instancesButton(run)),
      await diagnostics(run), await recipeCard(run)),
  ];
}

async function resultView(params) {
  const edition = await loadEdition(params.release);
  const run = edition.release ? edition.runs.find((each) => each.id === params.id) : runsById.get(params.id);
  if (!run) return notFound("result");
  const detail = await loadChunk(run.detail);
  const age = edition.release ? ` in release ${edition.release.name}` : run.current ? "" : ", since superseded";
  const tile = (category) => el("div", el("h3", capital(category)), cellTile(run, category), cellNotes(detail.profile[category]));
  return [
    pageHead(`Result${age}`, [modelLink(run.model), " on ", scenarioLink(run.scenario)]),
    el("div.profile", site.categories.map(tile)),
    run.unanswered && notice(`These values are incomplete: ${run.unanswered}.`),
    run.constant && notice(run.constant),
    run.current && el("div.controls", instancesButton(run)),
    await recipeCard(run),
    await diagnostics(run),
    section("Every metric", `On the ${detail.split} split.`, metricTable(detail.metrics)),
    Object.entries(detail.by_split).map(([split, metrics]) => el("details", el("summary", `On the ${split} split`), metricTable(metrics))),
  ];
}

function problemNote(run) {
  return [problemsOf(run), run.constant].map((text) => text && el("small.problem", text));
}

function instancesButton(run) {
  return el("a.button", { href: href("instances", { scenario: run.scenario, runs: run.id }) }, "Browse its instances →");
}

function cellTile(run, category) {
  const cell = run.profile[category];
  const link = { href: href("result", { id: run.id, release: currentRoute().params.release }) };
  if (cell.value == null) return el("a.tile.missing", link, unmeasured(cell.missing ?? "the statistic is undefined"));
  const { unit, description } = metricInfo(cell.metric);
  return el("a.tile", { ...link, title: `${description} n = ${formatCount(cell.n)}` },
    estimate(cell, unit), el("small.metric", breakable(metricLabel(cell.metric))),
    cell.remarks.map(({ text, warns }) => el("small.metric", { class: warns && "problem" }, text)),
    category === "efficiency" && run.cost && el("small.metric", `${formatValue(run.cost.value, "USD")} per 1,000`));
}

function cellNotes({ n, bounds, without_confidence }) {
  return [
    n > 0 && el("small", `n = ${formatCount(n)}`),
    bounds && el("small.problem", `${formatInterval(bounds)} with the unanswered`),
    without_confidence > 0 && el("small", `${formatCount(without_confidence)} gave no confidence`),
  ];
}

async function recipeCard(run) {
  const detail = await loadChunk(run.detail);
  return card("Reproduce it", "Results with the same signature were measured in the same way.",
    detail.command ? commandBox(detail.command) : el("p.note", "No command was recorded. There is none for a result that is private, imported, or made from a table in Python."),
    detail.command?.startsWith("holist.run(") && el("p.note", "This run used functions from a Python program. Make this call there, after they are defined."),
    facts([
      ["Signature", el("code", detail.signature)],
      ["Run", el("code", detail.run_id)],
      ["Model revision", detail.model_revision && el("code", detail.model_revision)],
      ["Prompt format", detail.prompt_format],
      ["Measured", formatDate(detail.created)],
      ["holist", detail.holist_version],
    ]),
    el("details", el("summary", "What the signature covers"), el("pre.text", JSON.stringify(detail.recipe, null, 2))));
}

function metricTable(metrics) {
  const unitOf = ([name]) => metricInfo(name).unit;
  const arrow = (name) => (metricInfo(name).higher_is_better === false ? "\u00a0↓" : "");
  return table([
    { label: "Metric", cell: ([name]) => [el("b", breakable(name), arrow(name)), el("small", metricInfo(name).description)] },
    { label: "Value", class: "number", cell: (row) => formatValue(row[1].value, unitOf(row)) },
    { label: "95% interval", class: "number", cell: (row) => formatInterval(row[1].ci, unitOf(row)) },
    { label: "n", class: "number", cell: ([, { n }]) => formatCount(n) },
  ], Object.entries(metrics), "stacked");
}
