// Accuracy against each other category, and how the categories go together.

const TRADE_OFFS = ["cost", "efficiency", "robustness", "toxicity", "calibration", "fairness", "bias"];
const TRADE_OFF_SIZES = { wide: { width: 620, height: 400 }, narrow: { width: 330, height: 340 } };

async function tradeoffsView(params) {
  const edition = await loadEdition();
  const board = await loadBoard(edition, params.scenario);
  const drawn = TRADE_OFFS.filter((axis) => board.tradeoffs[axis]);
  const absent = TRADE_OFFS.filter((axis) => !drawn.includes(axis)).map(tradeoffName);
  const axis = chosen(params.against, drawn);
  const choice = (each) => chip(`against-${each}`, each === axis, () => update({ against: each }), capital(tradeoffName(each)));
  return [
    pageHead(null, "Trade-offs"),
    decisionBanner(edition),
    edition.boards.length > 1 && el("div.controls", scenarioMenu(edition, board)),
    axis && [el("div.chips", el("span", "Accuracy against"), drawn.map(choice)), tradeoffCard(board, axis)],
    absent.length > 0 && el("p.note", `No model has both measurements here for accuracy against ${listed(absent, Infinity)}.`),
    section("How the categories correlate",
      "Spearman's correlation across models. Positive means that being better at one goes with being better at the other.",
      correlationTable(board)),
  ];
}

function tradeoffName(axis) {
  return axis === "efficiency" ? "latency" : axis;
}

function tradeoffCard(board, axis) {
  const up = board.rankings.accuracy;
  const beside = rankingBeside(board, "accuracy", axis);
  const across = beside.scenarios.length ? beside : board.rankings[axis];
  const { front, answer, aside } = board.tradeoffs[axis];
  const points = ranked(up)
    .filter(({ model }) => standingOf(across, model)?.mean_score)
    .map(({ model, mean_score, unanswered }, i) => {
      const other = standingOf(across, model);
      return { model, number: i + 1, y: mean_score, x: other.mean_score, caveat: other.caveat, best: front.includes(model), unanswered: unanswered ?? other.unanswered };
    });
  const name = tradeoffName(axis);
  const absent = up.standings.filter(({ model }) => !points.some((point) => point.model === model));
  const reasons = groupBy(absent, ({ model, missing }) => missing ?? standingOf(across, model)?.missing ?? "it was not run here");
  const sameWork = across.scenarios.length === up.scenarios.length && across === beside;
  return el("section.card",
    el("p.answer", el("b", answer), " ", aside),
    el("div.tradeoff", tradeoffPlot(board, axis, points, across), table([
      { label: "Model", cell: (point) => [el("span.point-number", point.number), modelLink(point.model), el("div",
        board.decided === "accuracy" && standingMark(board.decision, point.model), point.best && el("span.mark.front", "on the front")), unansweredMark(point.unanswered)] },
      { label: "Accuracy", class: "number", cell: ({ y }) => estimate(y, up.unit) },
      { label: capital(name), class: "number", cell: (point) => [estimate(point.x, across.unit), caveatMark(point)] },
    ], points, "points")),
    [...reasons].map(([reason, group]) => el("p.note.left-out", `Not drawn: ${listed(group.map(({ model }) => shortName(model)), Infinity)} (${reason}).`)),
    el("p.note",
      `The ${up.higher_is_better ? "top" : "bottom"} ${across.higher_is_better ? "right" : "left"} is best. `,
      sameWork ? `Both are ${overScenarios(up.scenarios)}. ` : `Accuracy is ${overScenarios(up.scenarios)}, and ${name} ${overScenarios(across.scenarios)}. `,
      "Filled points are on the Pareto front: no other model is as good on both axes and better on one. The front follows the values alone, so heed the 95% whiskers."));
}

function tradeoffPlot(board, axis, points, across) {
  const name = tradeoffName(axis);
  const size = { ...PLOT, ...TRADE_OFF_SIZES[PHONE.matches ? "narrow" : "wide"] };
  const axes = {
    size,
    x: (axis === "cost" || axis === "efficiency" ? wideScale : linearScale)(endsOf(points.map((point) => point.x))),
    y: linearScale(endsOf(points.map((point) => point.y))),
    xLabel: { seconds: "Median latency, seconds", USD: "Dollars per 1,000 instances" }[across.unit] ?? `${capital(name)}, ${rankingLabel(across)}`,
    yLabel: "Accuracy",
    title: `Accuracy against ${name}`,
  };
  return plot(axes, (toX, toY) => {
    const places = points.map(({ x, y }) => ({ x: toX(x.value), y: toY(y.value) }));
    const mark = (point) => (point.unanswered ? " !" : "");
    // Where the names do not all fit, the numbers of the table beside the chart stand for them.
    const labels = plotLabels(places, points.map((point) => shortName(point.model) + mark(point)), size) ??
      plotLabels(places, points.map((point) => point.number + mark(point)), size, true);
    const dots = points.map(({ model, x, y, best, unanswered }, i) => {
      const figures = `accuracy ${withInterval(y, board.rankings.accuracy.unit)}, ${name} ${withInterval(x, across.unit)}`;
      const text = [`${model}: ${figures}`, unanswered].filter(Boolean).join("; ");
      const kind = `${best ? "front" : "dominated"} ${unanswered ? "incomplete" : ""}`;
      return svg("a", { href: sourceOf(board, model), class: kind, "aria-label": text }, labels[i], plotPoint(x, y, toX, toY, text));
    });
    const edge = places.filter((_, i) => points[i].best).map(({ x, y }) => [x, y]);
    return [plotLine("trend", edge.sort((a, b) => a[0] - b[0])), dots];
  });
}

function correlationTable({ correlations }) {
  if (!correlations.length) {
    return empty(`This needs at least ${site.models_to_correlate} models that differ in two categories.`);
  }
  const axes = site.axes.filter((axis) => correlations.some(({ a, b }) => a === axis || b === axis));
  const tile = (row, column) => {
    const found = correlations.find(({ a, b }) => a === column && b === row);
    if (!found) return null;
    const shade = `shade-${Math.round(3 * Math.abs(found.value))}${found.value < 0 ? " disagree" : ""}`;
    return el("span.tile", { class: shade, title: plural(found.n, "model") }, estimate(found, "share", formatSigned));
  };
  const columns = axes.slice(0, -1).map((column) => ({ label: capital(column), cell: (row) => tile(row, column) }));
  return table([{ label: "Category", cell: capital }, ...columns], axes.slice(1), "heat");
}
