// Two models, as `holist compare -m A -m B` sees them.

const OPPOSITES = { better: "worse", worse: "better", "not separable": "not separable" };

/** The pair's decision, warnings and comparisons, each turned so that it speaks of `a`. */
async function loadPair(a, b) {
  const [, , chunk] = site.pairs.find(([x, y]) => (x === a && y === b) || (x === b && y === a));
  const pair = await loadChunk(chunk);
  return { ...pair, comparisons: pair.comparisons.map((each) => (each.a === a ? each : reversed(each))) };
}

function reversed(comparison) {
  const { a, b, value_a, value_b, difference, ci, verdict } = comparison;
  const turned = { a: b, b: a, value_a: value_b, value_b: value_a, difference: -difference, verdict: OPPOSITES[verdict] };
  return { ...comparison, ...turned, ci: ci && [-ci[1], -ci[0]] };
}

function verdictMark(verdict) {
  const [kind, sign] = { better: ["good", "▲ "], worse: ["bad", "▼ "] }[verdict] ?? [null, ""];
  return el("span.mark", { class: kind }, sign + verdict);
}

function verdictColour({ verdict }) {
  return { better: null, worse: "bad", "not separable": "plain" }[verdict];
}

function moreNeeded({ instances_needed: count }) {
  return count > 1e6 ? "needs over a million more instances" : `needs about ${plural(count, "more instance")}`;
}

async function compareView(params) {
  const models = unique([site.decision?.pick, site.decision?.runner_up, ...modelsInOrder()]).filter(Boolean);
  if (models.length < 2) {
    return [pageHead(null, "Compare"), empty("A comparison needs two models. Run another with the same --out.")];
  }
  const a = chosen(params.a, models);
  const b = chosen(params.b, models.filter((model) => model !== a));
  const { decision, comparisons, warnings } = await loadPair(a, b);
  const options = (labels) => labels.map((label) => [label, shortName(label)]);
  const sides = [a, b].map((model) => ({ name: shortName(model), lacks: ({ scenario }) => findRun(scenario, model).unanswered }));
  const byCategory = [...groupBy(comparisons, (each) => each.category)];
  const place = ([category]) => [...site.categories, category].indexOf(category);
  return [
    pageHead(null, "Compare"),
    models.length > 2 && decisionBanner(site, `Among all ${models.length}`),
    el("div.controls.long", menu("Model", "a", options(models), a), menu("Against", "b", options(models.filter((model) => model !== a)), b)),
    decision && [
      el("section.card.pair-decision", el("p.kicker", `${models.length > 2 ? "If these two were the only candidates" : "The decision"}, ${overScenarios(decision.scenarios)}`),
        decisionText(decision, "h2")),
      decisionDetail(decision),
    ],
    warningList(warnings),
    comparisons.length === 0 ? empty("These two have no measurement in common.") : section("Test by test",
      `${EXPLORATORY} Each is on the instances that both answered. Verdicts allow for this pair's ${plural(comparisons.length, "test")}, by Holm's method.`,
      byCategory.toSorted((x, y) => place(x) - place(y)).map(([category, own]) =>
        [el("h3", capital(category)), comparisonTable(own, "Scenario", (each) => scenarioLink(each.scenario), sides)])),
  ];
}

/** Each of the two `sides` has a `name`, and may say what a comparison's value `lacks`. */
function comparisonTable(comparisons, heading, nameOf, sides) {
  const unitOf = (each) => metricInfo(each.metric).unit;
  const change = (each) => ({ value: each.difference, ci: each.ci });
  const scales = new Map([...groupBy(comparisons, unitOf)].map(([unit, group]) => [unit, centredScale(endsOf(group.map(change)))]));
  const side = (key, { name, lacks }) =>
    ({ label: breakable(name), name, class: "number side", cell: (each) => [formatValue(each[key], unitOf(each)), unansweredMark(lacks?.(each))] });
  const why = (each) => each.verdict === "not separable" && [each.caveat, each.instances_needed && moreNeeded(each)].map((text) => text && el("small", text));
  return table([
    { label: heading, cell: (each) => [nameOf(each), el("small", `${metricLabel(each.metric)} · n\u00a0=\u00a0${formatCount(each.n)}`)] },
    side("value_a", sides[0]),
    side("value_b", sides[1]),
    { label: "Difference", class: "number", cell: (each) => estimate(change(each), unitOf(each), formatSigned) },
    barColumn((each = comparisons[0]) => scales.get(unitOf(each)), (each) => [change(each), verdictColour(each)], scales.size === 1),
    { label: "p, adjusted", class: "number", cell: (each) => [formatP(each.p_adjusted), el("small", each.method.replace("mcnemar", "McNemar").replace("_", " "))] },
    { label: "Verdict", class: "verdict", cell: (each) => [verdictMark(each.verdict), why(each)] },
  ], comparisons, "stacked comparisons");
}
