// The decision, which every view quotes and none makes for itself.

const STANDING_COLOURS = { best: "good", "good enough": "good", excluded: "bad" };
const EXPLORATORY = "Exploratory detail, which decides nothing.";

/** The answer as a heading, and then the rest, word for word as the terminal prints it. */
function decisionText({ answer, summary }, heading) {
  const text = el("div.decision-text", el(heading, answer), el("p.lede", summary.slice(answer.length).trim()));
  return el("div.decision", text, copyButton("Copy the decision", summary, text));
}

/** For the views that hold the detail. */
function decisionBanner({ decision, release }, lead = "The decision") {
  const why = el("a", { href: href("overview", { release: release?.name }) }, "Why →");
  return decision && el("p.banner", el("span", `${lead}: `), el("b", decision.answer), " ", why);
}

function standingIn(decision, model) {
  return decision.candidates.find((each) => each.model === model)?.standing;
}

function standingMark(decision, model) {
  const standing = standingIn(decision, model);
  return standing && el("span.mark", { class: STANDING_COLOURS[standing] }, standing);
}

function inTheRunning(decision, model) {
  return model === decision.pick || decision.shortlist.includes(model);
}

function overScenarios(scenarios) {
  return scenarios.length === 1 ? `on ${shortScenario(scenarios[0])}` : `over ${plural(scenarios.length, "scenario")}`;
}

function candidateTable(decision) {
  const { candidates, unit, metric, higher_is_better } = decision;
  const figure = (key, ownUnit, otherwise, format) => (each) =>
    each[key] ? estimate(each[key], ownUnit, format) : el("span.unknown", otherwise);
  const scores = candidates.map((each) => each.score).filter(Boolean);
  const bar = (each) => each.score && [each.score, !inTheRunning(decision, each.model) && "plain"];
  const roles = (model) =>
    [model === decision.pick && decision.status !== "undecided" && "the pick", model === decision.incumbent && "the incumbent"].filter(Boolean);
  const name = site.categories.includes(metric) ? capital(metric) : metric;
  return table([
    { label: "Candidate", cell: ({ model, unanswered }) =>
      [modelLink(model), el("small", roles(model).join(", ")), unansweredMark(unanswered)] },
    { label: "Standing", class: "standing", cell: ({ model }) => standingMark(decision, model) },
    { label: name + (higher_is_better ? "" : "\u00a0↓"), class: "number", cell: figure("score", unit, "not measured") },
    barColumn(() => linearScale(endsOf(scores), BAR_STEPS), bar, scores.length > 0),
    { label: "Lead", note: !higher_is_better && "positive is better", class: "number", cell: figure("lead", unit, "–", formatSigned) },
    { label: "Cost per 1,000", class: "number cost", cell: figure("cost_per_1000", "USD", "unknown") },
    { label: "Median latency", class: "number", cell: figure("latency_p50", "seconds", "unknown") },
  ], candidates, "stacked candidates");
}

/** The table of candidates, who was excluded and why, and what the decision was asked. */
function decisionDetail(decision) {
  const { scenarios, excluded, margin, unit, require, incumbent, candidates } = decision;
  const reasons = excluded.map(({ model, reason }) => el("li", modelLink(model), `: ${reason}`));
  const many = candidates.filter((each) => each.lead).length > 2;
  return [
    candidateTable(decision),
    reasons.length > 0 && el("div.excluded", el("h3", "Excluded"), el("ul", reasons)),
    el("p.note",
      scenarios.length > 0 && `Every figure is ${overScenarios(scenarios)}. `,
      many && "A lead is over the leader, and the leader's is over the runner-up. ",
      candidates.some((each) => each.lead) && "Leads are paired, so they can separate scores whose intervals overlap. ",
      many && "To be called behind takes more than a 95% interval, since there are several rivals. ",
      candidates.some((each) => each.unanswered) && "A standing allows for any score on unanswered instances; a lead leaves them out. ",
      `The margin is ${formatValue(margin, unit)}.`,
      require.length > 0 && ` Required: ${require.join(", ")}.`,
      incumbent && ` The incumbent is ${incumbent}.`),
  ];
}
