// Rankings: finding the one that the address names, and drawing its parts.

/** The current results, or those of a release. */
async function loadEdition(name) {
  const release = site.releases.find((each) => each.name === name);
  return release ? { ...(await loadChunk(release.chunk)), release } : { ...site, runs: currentRuns };
}

/** A ranking for each category and for cost, over one scenario or over all of them. */
async function loadBoard(edition, scenario) {
  const chunk = new Map(edition.boards).get(scenario);
  const runs = chunk ? edition.runs.filter((run) => run.scenario === scenario) : edition.runs;
  const board = chunk ? await loadChunk(chunk) : edition.overall;
  return { ...board, runs, scenario: chunk && scenario, release: edition.release?.name, decision: edition.decision };
}

function scenarioMenu(edition, board) {
  return menu("Scenario", "scenario", [["", "All scenarios"], ...edition.boards.map(([name]) => name)], board.scenario);
}

function ranked(ranking) {
  return ranking.standings.filter((standing) => standing.mean_score);
}

/** Another axis, over no scenario that the ranking `by` lacks, so that one row covers one lot of work. */
function rankingBeside(board, by, axis) {
  return board.rankings[by].beside[axis] ?? board.rankings[axis];
}

function standingOf(ranking, model) {
  return ranking.standings.find((standing) => standing.model === model);
}

function measuredAxes(board) {
  return site.axes.filter((axis) => ranked(board.rankings[axis]).length);
}

/** Accuracy where it was measured, and otherwise the first category that was. */
function mainAxis(board) {
  return measuredAxes(board)[0] ?? site.axes[0];
}

function modelsInOrder(board = site.overall) {
  return board.rankings[mainAxis(board)].standings.map((standing) => standing.model);
}

function inRankOrder(runs) {
  const order = modelsInOrder();
  return runs.toSorted((a, b) => order.indexOf(a.model) - order.indexOf(b.model));
}

/** What a ranking's number is, such as "ece ↓". */
function rankingLabel(ranking) {
  if (!ranked(ranking).length) return "";
  const labels = unique((ranking.metrics ?? []).map(metricLabel));
  return labels.length === 1 ? labels[0] : `mean score${ranking.higher_is_better ? "" : "\u00a0↓"}`;
}

/** Why a model has no place in a ranking: in its results' own words, if it has no value at all. */
function whyUnranked(board, axis, standing) {
  const cells = board.runs.filter((run) => run.model === standing.model).map((run) => run.profile[axis]);
  if (!cells.every((cell) => cell?.missing)) return unmeasured(standing.missing, "Not ranked");
  return unmeasured(reasonsOf(cells));
}

function reasonsOf(cells) {
  const reasons = unique(cells.map((cell) => cell.missing));
  return reasons.length > 2 ? `${reasons[0]}, and ${reasons.length - 1} other reasons` : reasons.join("; ");
}

/** Where a number comes from: its result, or the model's page if it is a mean. */
function sourceOf(board, model) {
  const run = board.scenario && board.runs.find((each) => each.model === model);
  return run ? href("result", { id: run.id, release: board.release }) : href("model", { name: model });
}

function modelCell(model) {
  return [modelLink(model), el("small", modelFacts(model))];
}

/** Colour follows tie groups, not values, so that it never shows a gap that may be chance. */
function tieShade(ranking, standing) {
  const groups = Math.max(...ranked(ranking).map((each) => each.tie_group));
  if (groups === 1) return "";
  const place = (standing.tie_group - 1) / (groups - 1);
  if (place < 0.5) return `shade-${place === 0 ? 3 : place <= 0.25 ? 2 : 1}`;
  return place === 0.5 ? "" : `disagree shade-${place === 1 ? 2 : 1}`;
}

function heatColumn(board, axis) {
  // Cost and speed depend on the work, so they cover what the first column does.
  const ranking = ["cost", "efficiency"].includes(axis) ? rankingBeside(board, mainAxis(board), axis) : board.rankings[axis];
  const over = !board.scenario && ranked(ranking).length > 0 && plural(ranking.scenarios.length, "scenario");
  return {
    key: axis,
    label: capital(axis),
    name: [capital(axis), rankingLabel(ranking)].filter(Boolean).join(": "),
    note: [el("span", rankingLabel(ranking)), el("span", over)],
    ascending: !ranking.higher_is_better,
    sortBy: (model) => standingOf(ranking, model)?.mean_score?.value,
    cell: (model) => heatTile(board, axis, ranking, model),
  };
}

function heatTile(board, axis, ranking, model) {
  const standing = standingOf(ranking, model) ?? { model, missing: "it was not run on these scenarios" };
  const link = { href: sourceOf(board, standing.model) };
  if (!standing.mean_score) return el("a.tile.missing", link, whyUnranked(board, axis, standing));
  const title = `n = ${formatCount(standing.mean_score.n)}`;
  const tile = (shade, ...contents) => el("a.tile", { ...link, class: shade, title }, contents, unansweredMark(standing.unanswered));
  if (axis === board.decided) {
    const shade = inTheRunning(board.decision, standing.model) && "shade-3";
    return tile(shade, estimate(standing.mean_score, ranking.unit), el("small", standingIn(board.decision, standing.model)));
  }
  if (standing.caveat) return tile("", estimate(standing.mean_score, ranking.unit), caveatMark(standing));
  const shade = tieShade(ranking, standing);
  const format = (value, unit) => (shade === "shade-3" ? "★\u00a0" : "") + formatValue(value, unit);
  return tile(shade, estimate(standing.mean_score, ranking.unit, format));
}

/** A model that gives one answer to everything is perfectly robust, for nothing. */
function caveatMark({ model, caveat }) {
  return caveat && el("small.problem.caveat", { title: `${model} ${caveat}` }, "may not beat a constant answer");
}

function heatMap(board) {
  const columns = unique([...site.categories, ...measuredAxes(board)]).map((axis) => heatColumn(board, axis));
  const key = (className, text) => el("span", el("i.tile", { class: className }), text);
  return [
    table([{ label: "Model", cell: modelCell }, ...columns], modelsInOrder(board), "heat"),
    el("div.legend",
      key("shade-3", "★ First tie group"), key("disagree shade-2", "Last tie group"),
      key("", "In the middle, or no model is separable"), key("missing", "No value"),
      el("span", "Each column is tested on its own.", board.decided && ` ${capital(board.decided)} follows the decision.`)),
  ];
}

/** A long list of warnings is folded, so that it does not bury the results. */
function warningList(texts) {
  const notices = unique(texts).map((text) => notice(text));
  if (notices.length <= 2) return notices;
  return el("details.warnings", el("summary", `${notices.length} things to know before you rely on this`), notices);
}

function rankRange({ rank_interval: [best, worst] }) {
  return best === worst ? String(best) : `${best}–${worst}`;
}
