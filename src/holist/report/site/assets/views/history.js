// Releases, and how a model's results moved when it was measured again.

const TIMELINES_PER_PAGE = 20;

async function historyView(params) {
  const model = modelsByLabel.has(params.model) ? params.model : "";
  const editions = await Promise.all([...site.releases.map(({ name }) => loadEdition(name)), loadEdition()]);
  const lines = (await loadChunk(site.timelines)).filter((line) => !model || line.model === model);
  const axes = site.axes.filter((axis) =>
    editions.some(({ overall }) => measuredAxes(overall).includes(axis)) ||
    lines.some(({ measurements }) => measurements.some(({ values }) => values[axis])));
  const axis = chosen(params.by, unique([mainAxis(site.overall), ...axes]));
  const { some, links } = paged(lines, params.page, TIMELINES_PER_PAGE);
  return [
    pageHead(null, "History", "Releases freeze the results. Measuring a model again keeps its old results, and tests what changed."),
    el("div.controls.long",
      menu("Model", "model", [["", "All models"], ...modelsInOrder().map((label) => [label, shortName(label)])], model, { page: null }),
      menu("Category", "by", axes.map((each) => [each, capital(each)]), axis)),
    section("Drift", lines.length > 0 && "The current result against the last release, or with none against the first measurement, on the same instances. Those that got worse come first.",
      lines.length ? some.map((line) => timelineCard(line, axis)) : empty("Nothing has been measured twice. Measure again with ", el("code", "holist run --fresh"), "."),
      some.length < lines.length && links),
    section("Releases", site.releases.length > 0 && "Means over different scenarios cannot be compared with each other.",
      site.releases.length
        ? [editions.map((each) => decisionBanner(each, each.release?.name ?? "Current")), releaseTable(editions, axis, model)]
        : empty("There is no release yet. Make one with ", el("code", "holist release DIR NAME"), ".")),
  ];
}

function releaseTable(editions, axis, only) {
  const columns = editions.map(({ release, overall }) => {
    const ranking = overall.rankings[axis];
    const cell = (model) => {
      const standing = standingOf(ranking, model);
      if (!standing?.mean_score) return el("small", standing ? standing.missing : "not run");
      const { mean_score, unanswered } = standing;
      return [estimate(mean_score, ranking.unit), el("small", `n = ${formatCount(mean_score.n)}`), unansweredMark(unanswered)];
    };
    const name = release?.name ?? "Current";
    const label = el("a", { href: href("leaderboard", { release: release?.name, by: axis }) }, name);
    return { label, name, note: `${(release?.created ?? site.newest).slice(0, 10)} · ${plural(ranking.scenarios.length, "scenario")}`, class: "number", cell };
  });
  return table([{ label: "Model", cell: modelCell }, ...columns], only ? [only] : modelsInOrder(), "stacked");
}

function timelineCard({ model, scenario, measurements, changes }, axis) {
  const number = (runId) => `run ${measurements.findIndex((each) => each.run_id === runId) + 1}`;
  const known = measurements.filter(({ values }) => values[axis]);
  const metrics = unique(known.map(({ values }) => values[axis].metric));
  const revised = unique(measurements.map((each) => each.model_revision)).length > 1;
  const rows = known.map((each) => {
    const current = each === measurements.at(-1);
    const notes = [`n\u00a0=\u00a0${formatCount(each.values[axis].n)}`, current && "current", ...each.releases,
      revised && each.model_revision?.slice(0, 24), metrics.length > 1 && metricLabel(each.values[axis].metric)];
    return {
      label: el("a", { href: href("result", { id: each.run_id }) }, `${capital(number(each.run_id))}, ${formatDate(each.created)}`),
      note: notes.filter(Boolean).join(" · "),
      marks: [each.resized, each.unanswered].map(unansweredMark),
      estimate: each.values[axis],
      class: !current && "plain",
    };
  });
  const earlier = measurements.slice(1, -1).toReversed();
  return card([modelLink(model), " on ", scenarioLink(scenario)], null,
    changes.map((change) => changeDetails(`Since ${change.release ? `release ${change.release}` : number(change.run_id)}`, change, change.worse)),
    rows.length
      ? [el("p.note", `${capital(axis)} at each measurement${metrics.length === 1 ? `: ${metricLabel(metrics[0])}` : ""}.`),
        intervalChart(rows, { unit: metricInfo(metrics[0]).unit })]
      : el("p.note", `${capital(axis)} was not measured here.`),
    earlier.length > 0 && el("details.steps", el("summary", plural(earlier.length, "earlier step")),
      earlier.map(({ run_id, change }) => changeDetails(`From ${number(change.run_id)} to ${number(run_id)}`, change))));
}

function changeDetails(heading, { finding, drift, warnings }, flagged) {
  return el("details.change", { class: flagged && "flagged" },
    el("summary", el("b", heading), `: ${finding}.`),
    warningList(warnings),
    drift.length > 0 && comparisonTable(drift, "Category", (each) => el("b", capital(each.category)), [{ name: "After" }, { name: "Before" }]));
}
