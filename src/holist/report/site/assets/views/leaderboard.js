// Models in order, with intervals and tie groups.

const SIZES = [
  ["small", "Under 1B", (count) => count < 1e9],
  ["medium", "1B to 10B", (count) => count >= 1e9 && count < 1e10],
  ["large", "10B to 100B", (count) => count >= 1e10 && count < 1e11],
  ["huge", "100B or more", (count) => count >= 1e11],
];

async function leaderboardView(params) {
  const edition = await loadEdition(params.release);
  const board = await loadBoard(edition, params.scenario);
  const derived = board.scenario || board.release ? [] : site.derived;
  const choices = [
    ...measuredAxes(board).map((axis) => [axis, capital(axis), board.rankings[axis]]),
    ...derived.map((ranking, i) => [`derived-${i + 1}`, ranking.leaderboard.name, ranking]),
  ];
  const [by, name, ranking] = choices.find(([key]) => key === params.by) ?? choices[0] ?? [];
  const models = ranking?.standings.map((standing) => standing.model).filter((model) => passesFilters(model, params));
  const decided = by === board.decided;
  const ranks = !decided || Boolean(params.ranks);
  return [
    pageHead(edition.release && `Release ${board.release}, frozen on ${formatDate(edition.release.created)}`,
      "Leaderboard", ranking && rankingRecipe(name, ranking)),
    decisionBanner(edition),
    el("div.controls",
      site.releases.length > 0 && menu("Release", "release", [["", "Current"], ...site.releases.map((each) => each.name)], board.release),
      edition.boards.length > 1 && scenarioMenu(edition, board),
      ranking && menu("Rank by", "by", choices, by, { sort: null }),
      modelFilters(params)),
    ranking && warningList(ranking.warnings),
    models?.length ? standingsTable(board, by, name, ranking, models, ranks) : empty(ranking ? "No model matches." : "Nothing was measured here."),
    decided && el("div.chips", chip("ranks", ranks, () => update({ ranks: ranks ? null : 1 }), "Show the ranks from tests of all pairs")),
    el("p.note",
      ranks && "Ranks are exploratory: they test all pairs at once, heed no limit and decide nothing. A range holds every rank that the tests allow, and no model of a tie group is separable from the group's first. ",
      "The win rate is HELM's, and moves when other models are added. Filters hide rows and change no rank. ",
      "Efficiency is the median latency, and cost is for 1,000 instances. No column takes in a scenario that the ranking lacks."),
  ];
}

function rankingRecipe(name, { leaderboard, scenarios, metrics, higher_is_better }) {
  const over = scenarios.length === 1 ? `on ${scenarios[0]}` : `over ${scenarios.length} scenarios`;
  const lower = higher_is_better ? "" : " Lower is better.";
  if (metrics) return `Ranked by ${name.toLowerCase()} ${over}.${lower}`;
  const weights = (given) => listed(Object.entries(given).map(([key, weight]) => `${key} ×\u00a0${weight}`), Infinity);
  const chosenScenarios = weights(leaderboard.scenarios);
  return `${name} weighs ${weights(leaderboard.categories)}, ${chosenScenarios ? `over ${chosenScenarios}` : over}.${lower} ${leaderboard.description}`;
}

function sizeClass({ parameters }) {
  return parameters ? SIZES.find(([, , holds]) => holds(parameters))[0] : "unknown";
}

function modelFilters(params) {
  const accesses = unique(site.models.map((model) => model.access ?? "unknown"));
  const sizes = [...SIZES, ["unknown", "Unknown"]].filter(([key]) => site.models.some((model) => sizeClass(model) === key));
  return [
    accesses.length > 1 && menu("Access", "access", [["", "Any"], ...accesses.map((access) => [access, capital(access)])], params.access),
    sizes.length > 1 && menu("Size", "size", [["", "Any"], ...sizes], params.size),
    searchBox("Model", params.q),
  ];
}

function passesFilters(label, { access, size, q = "" }) {
  const model = modelsByLabel.get(label) ?? {};
  return (!access || access === (model.access ?? "unknown")) && (!size || size === sizeClass(model)) &&
    label.toLowerCase().includes(q.trim().toLowerCase());
}

function standingsTable(board, by, name, ranking, models, ranks) {
  const own = (model) => standingOf(ranking, model);
  const scale = linearScale(endsOf(ranked(ranking).map((standing) => standing.mean_score)), BAR_STEPS);
  const decided = by === board.decided;
  const ifRanked = (draw) => (model) => own(model).mean_score && draw(own(model));
  const score = (standing) => [el("a", { href: sourceOf(board, standing.model) }, estimate(standing.mean_score, ranking.unit)), caveatMark(standing)];
  const ahead = (model) => (decided ? inTheRunning(board.decision, model) : own(model).tie_group === 1);
  const bars = barColumn(() => scale, (model) => [own(model).mean_score, !ahead(model) && "plain"]);
  const front = (model) => ranking.leaderboard.pareto.length > 0 && own(model).pareto &&
    el("span.mark.good", { title: `No model is better on all of ${listed(Object.keys(ranking.axes))}` }, "Pareto set");
  return table([
    { key: "model", label: "Model", ascending: true, sortBy: shortName,
      cell: (model) => [modelCell(model), front(model), unansweredMark(own(model).unanswered)] },
    decided && { label: "Standing", class: "standing", cell: (model) => standingMark(board.decision, model) },
    ranks && { key: "rank", label: "Rank", note: "exploratory", class: "number", ascending: true, sortBy: (model) => own(model).rank, cell: ifRanked(rankRange) },
    ranks && { label: "Tie group", class: "number", cell: ifRanked((standing) => el("span.mark", standing.tie_group)) },
    { key: "score", label: name, note: rankingLabel(ranking), class: "number", ascending: !ranking.higher_is_better,
      sortBy: (model) => own(model).mean_score?.value, cell: ifRanked(score) },
    { ...bars, cell: (model) => bars.cell(model) ?? whyUnranked(board, by, own(model)) },
    { key: "wins", label: "Win rate", class: "number", sortBy: (model) => own(model).mean_win_rate, cell: (model) => formatNumber(own(model).mean_win_rate) },
    ...(ranking.metrics ? otherCategories(board, by) : paretoAxes(board, ranking)),
  ].filter(Boolean), models, "stacked dense");
}

function briefColumn(axis, higherIsBetter, sortBy, cell) {
  return { key: axis, label: capital(axis) + (higherIsBetter ? "" : "\u00a0↓"), class: "number", ascending: !higherIsBetter, sortBy, cell };
}

function otherCategories(board, by) {
  const others = site.axes.filter((axis) => axis !== by && ranked(rankingBeside(board, by, axis)).length);
  const all = board.rankings[by].scenarios.length;
  return others.map((axis) => {
    const ranking = rankingBeside(board, by, axis);
    const cell = (model) => {
      const { mean_score, missing, caveat } = standingOf(ranking, model) ?? {};
      if (!mean_score) return el("small", { title: missing }, "unknown");
      const link = { href: sourceOf(board, model), title: withInterval(mean_score, ranking.unit) };
      const part = ranking.scenarios.length < all && el("small", `${ranking.scenarios.length} of ${all} scenarios`);
      return [el("a", link, formatValue(mean_score.value, ranking.unit)), part, caveatMark({ model, caveat })];
    };
    const column = briefColumn(axis, ranking.higher_is_better, (model) => standingOf(ranking, model)?.mean_score?.value, cell);
    return { ...column, note: axis !== "cost" && rankingLabel(ranking).replace("\u00a0↓", "") };
  });
}

/** A derived leaderboard has its own scenarios, so only its own means may stand beside its score. */
function paretoAxes(board, ranking) {
  return Object.entries(ranking.axes).map(([axis, higherIsBetter]) => {
    const valueOf = (model) => standingOf(ranking, model).axes[axis];
    return briefColumn(axis, higherIsBetter, valueOf, (model) => formatValue(valueOf(model), board.rankings[axis]?.unit));
  });
}
