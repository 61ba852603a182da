// The decision first, then the evidence for it.

const ROWS_IN_OVERVIEW = 6;

async function overviewView(params) {
  const edition = await loadEdition(params.release);
  const board = await loadBoard(edition, null);
  const { decision, release } = edition;
  const count = (key, noun) => plural(unique(edition.runs.map((run) => run[key])).length, noun);
  const kicker = [release && `Release ${release.name}`, decision && STATUSES[decision.status], `${count("model", "candidate")} on ${count("scenario", "scenario")}`];
  const absent = site.categories.filter((category) => !measuredAxes(board).includes(category));
  return [
    el("header.page-head", el("p.kicker", kicker.filter(Boolean).join(" · ")), decision ? decisionText(decision, "h1") : withoutDecision(board)),
    decision && decisionDetail(decision),
    !release && warningList(site.regressions),
    warningList([...board.cautions, ...board.rankings[mainAxis(board)].warnings]),
    !release && decision?.runner_up && decision.scenarios.length > 1 && (await differencesSection(decision)),
    !release && lengthsSection(site.long_context),
    section("Every category",
      [decision && `${EXPLORATORY} `, "Within a column, every model is averaged over the same scenarios.",
        absent.length > 0 && ` Not measured: ${listed(absent, Infinity)}.`],
      heatMap(board)),
    !release && section("Scenarios", null, scenarioTable()),
  ];
}

const STATUSES = { best: "Decided", good_enough: "Decided", undecided: "Undecided", none_eligible: "None is eligible" };

function withoutDecision(board) {
  const axis = mainAxis(board);
  const ranking = board.rankings[axis];
  const [only] = ranked(ranking);
  if (!only) return el("h1", "Nothing has been measured yet.");
  if (ranking.standings.length > 1) {
    return [el("h1", "There is no decision yet."), el("p.lede", "It takes two candidates that were measured on the same scenario.")];
  }
  const figure = (other) => {
    const { standings: [{ mean_score }], unit } = rankingBeside(board, axis, other);
    return mean_score ? withInterval(mean_score, unit) : "unknown";
  };
  return [
    el("h1", el("em", shortName(only.model)), ` scores ${formatValue(only.mean_score.value, ranking.unit)} on ${axis}.`),
    unansweredMark(only.unanswered),
    el("p.lede", "Add another candidate to the same results for a decision."),
    facts([["Cost per 1,000", figure("cost")], ["Median latency", figure("efficiency")]]),
  ];
}

/** Where the gap between the pick and the runner-up comes from. */
async function differencesSection({ pick: a, runner_up: b, metric, unit, scenarios }) {
  const comparisons = (await loadPair(a, b)).comparisons.filter((each) =>
    [each.category, each.metric].includes(metric) && scenarios.includes(each.scenario) && metricInfo(each.metric).unit === unit);
  if (!comparisons.length) return null;
  const largest = comparisons.toSorted((x, y) => Math.abs(y.difference) - Math.abs(x.difference)).slice(0, ROWS_IN_OVERVIEW);
  const rows = largest.map((each) => ({
    label: scenarioLink(each.scenario),
    note: [each.verdict, each.caveat && `: ${each.caveat}`],
    estimate: { value: each.difference, ci: each.ci },
    class: verdictColour(each),
  }));
  const which = largest.length < comparisons.length ? `The ${largest.length} largest differences` : "The difference in each scenario";
  return section("By scenario", EXPLORATORY,
    card(`${shortName(a)} against ${shortName(b)}`, `${which}.`,
      intervalChart(rows, { unit, include: [0], format: formatSigned }),
      el("a.more", { href: href("compare", { a, b }) }, "Every difference →")));
}

function scenarioTable() {
  const runsOf = ({ name }) => runsByScenario.get(name);
  const measured = (scenario) => site.categories.filter((category) => runsOf(scenario).some((run) => !run.profile[category].missing));
  const sizes = (scenario) => unique(runsOf(scenario).map((run) => run.instances)).sort((a, b) => a - b);
  return table([
    { label: "Scenario", cell: (scenario) => [scenarioLink(scenario.name), el("small", scenarioFacts(scenario))] },
    { label: "Measures", class: "wide", cell: (scenario) => measured(scenario).map((category) => [el("span.mark", category), " "]) },
    { label: "Models", class: "number", cell: (scenario) => formatCount(runsOf(scenario).length) },
    { label: "Instances", class: "number", cell: (scenario) =>
      el("a", { href: href("instances", { scenario: scenario.name }) }, sizes(scenario).map(formatCount).join(" or ")) },
  ], site.scenarios, "stacked");
}
