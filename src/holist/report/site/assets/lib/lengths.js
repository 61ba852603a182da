// RULER's score against length: a chart for each candidate, with the others' lines behind it.

const LENGTH_SIZES = { wide: { width: 560, height: 300, right: 28 }, narrow: { width: 330, height: 270, right: 24 } };
const TICK_ROOM = 62;

function lengthsSection(curves) {
  return curves.length > 0 && section("Score against length",
    `RULER's mean over tasks, with 95% intervals. The effective length is the longest that beats ${curves[0].threshold}, the dashed line. ` +
    `Hollow points do not beat it.${curves.length > 1 ? " Grey lines are the other curves on the same tasks." : ""}`,
    curves.map((curve) => lengthCard(curve, curves)));
}

function lengthCard(curve, curves) {
  const length = { label: "Length", cell: (point) => formatCount(point.length) };
  const taskCell = (point) => (task) => (point.tasks[task] ? estimate(point.tasks[task]) : "–");
  return card([modelLink(curve.model), curve.variant && ` · ${curve.variant}`], null,
    el("p.answer", el("b", curve.summary)),
    warningList(curve.cautions),
    el("div.tradeoff", lengthPlot(curve, curves), table([
      length,
      { label: "Prompt tokens", class: "number", cell: ({ prompt_tokens }) => (prompt_tokens ? formatCount(prompt_tokens) : "–") },
      { label: "Score", class: "number", cell: ({ score, missing, unanswered }) =>
        (score ? [estimate(score), unansweredMark(unanswered > 0 && `${formatCount(unanswered)} unanswered`)] : unmeasured(missing)) },
    ], curve.lengths, "points")),
    el("details.steps", el("summary", `By task (${curve.tasks.length})`), table([
      { label: "Task", cell: (task) => task },
      ...curve.lengths.map((point) => ({ label: formatCount(point.length), class: "number", cell: taskCell(point) })),
    ], curve.tasks, "stacked")));
}

/** Logarithmic, with a tick at each of `lengths` that has `room` for its label. */
function lengthScale(lengths, room) {
  const [first, last] = [Math.min(...lengths), Math.max(...lengths)].map(Math.log2);
  const at = (length) => (last > first ? 0.04 + (0.96 * (Math.log2(length) - first)) / (last - first) : 0.5);
  const ticks = [];
  for (const length of unique(lengths).sort((a, b) => b - a)) {
    if (!ticks.length || at(ticks.at(-1)) - at(length) >= room) ticks.push(length);
  }
  return { ticks, at, log: true };
}

function lengthPlot(curve, curves) {
  const size = { ...PLOT, ...LENGTH_SIZES[PHONE.matches ? "narrow" : "wide"] };
  const alike = curves.filter((other) => other.tasks.join() === curve.tasks.join());
  const lengths = alike.flatMap((each) => each.lengths.map((point) => point.length));
  const axes = {
    size,
    x: { ...lengthScale(lengths, TICK_ROOM / (size.width - size.left - size.right)), label: formatCount },
    y: linearScale([0, 1]),
    xLabel: "Length in tokens",
    yLabel: "Score",
    title: `Score against length for ${curve.model}`,
  };
  return plot(axes, (toX, toY) => {
    const scored = (each) => each.lengths.filter((point) => point.score);
    const line = (kind, each) => plotLine(kind, scored(each).map(({ length, score }) => [toX(length), toY(score.value)]));
    return [
      plotLine("guide.threshold", [size.left, size.width - size.right].map((x) => [x, toY(curve.threshold)])),
      alike.filter((other) => other !== curve).map((other) => line("rival", other)),
      line("trend", curve),
      scored(curve).map(({ length, score, passes }) => svg("g", { class: !passes && "short" },
        plotPoint({ value: length }, score, toX, toY, `${formatCount(length)} tokens: ${withInterval(score)}`))),
    ];
  });
}
