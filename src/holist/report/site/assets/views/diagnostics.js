// The charts of one model on one scenario.

const REPLIES_CHANGED = "the stored replies no longer give this result";

async function diagnostics(run) {
  const detail = await loadChunk(run.detail);
  const { accuracy, calibration, robustness, fairness, efficiency } = detail.profile;
  const unit = accuracy.metric && metricInfo(accuracy.metric).unit;
  const charts = [
    ["Reliability", reliabilityCard(detail.reliability, calibration), calibration.missing ?? REPLIES_CHANGED],
    ["Drop per perturbation", perturbationCard([robustness, fairness], unit), robustness.missing ?? "no instance was changed"],
    ["Group gaps", groupsCard(accuracy.groups, unit), accuracy.missing ?? "the instances have no groups"],
    ["Prompt-format spread", formatsCard(accuracy.prompt_variants, unit), accuracy.missing ?? "only one format was tried"],
    ["Latency", latencyCard(detail.latency, detail.metrics), efficiency.missing ?? REPLIES_CHANGED],
    ["Confused labels", confusionCard(run, accuracy), run.private ? "the evaluation is private" : (accuracy.missing ?? "it is made only for tasks with fixed labels")],
    ["Failures", failuresCard(run, detail.notes)],
  ];
  if (accuracy.fields) charts.unshift(["Fields", fieldsCard(accuracy.fields)]);
  if (accuracy.wrong_calls) charts.unshift(["Wrong calls", wrongCallsCard(run, accuracy.wrong_calls)]);
  if (robustness.hijack_rate) charts.unshift(["Planted instructions", hijackCard(run, robustness, unit)]);
  if (accuracy.judging) charts.unshift(["Judges", judgesCard(accuracy.judging), "no judge was asked"]);
  if (accuracy.agreement) charts.unshift(["Agreement with people", agreementCard(run, accuracy.agreement)]);
  const absent = charts.filter(([, contents]) => !contents);
  return el("div.masonry",
    charts.filter(([, contents]) => contents).map(([title, contents]) => card(title, ...contents)),
    absent.length > 0 && card("Not measured", null, facts(absent.map(([title, , reason]) => [title, reason]))));
}

function agreementCard(run, agreement) {
  const figure = (found, key) => (found[key] == null ? "not defined" : estimate({ value: found[key], ci: found[`${key}_ci`] }));
  const graders = table([
    { label: "Grader", cell: ({ metric }) => breakable(metric) },
    { label: "Same grade", class: "number", cell: (found) => figure(found, "same") },
    { label: "Kappa", class: "number", cell: (found) => figure(found, "kappa") },
  ], [agreement, ...agreement.others]);
  const { confusion, metric, n, differ } = agreement;
  const grades = unique(confusion.flatMap(({ people, grader }) => [people, grader])).sort((a, b) => b - a);
  const countColumn = (grade) => ({
    label: gradeName(grade),
    class: "count",
    cell: ({ people }) => {
      const count = confusion.find((each) => each.people === people && each.grader === grade)?.n ?? 0;
      return countTile(count, Math.max(...confusion.map((each) => each.n)), people === grade);
    },
  });
  const columns = [{ label: "People", cell: ({ people }) => gradeName(people) }, ...grades.map(countColumn)];
  const browse = href("instances", { scenario: run.scenario, runs: run.id, show: "differs" });
  return [
    `On ${plural(n, "graded reply", "graded replies")}. Each row is people's grade, and each column that of ${metric}.`,
    table(columns, grades.map((people) => ({ people })), "matrix"),
    graders,
    run.current && differ > 0 && el("a.more", { href: browse }, "See where they differ →"),
  ];
}

function fieldsCard(fields) {
  const weakestFirst = scoreRows(fields, breakable).sort((a, b) => a.estimate.value - b.estimate.value);
  return ["The share of records in which each field is right, weakest first.", intervalChart(weakestFirst, { unit: "share" })];
}

function wrongCallsCard(run, reasons) {
  const tallies = Object.entries(reasons).map(([reason, count]) => el("div", { class: count > 0 && "some" }, el("b", formatCount(count)), el("small", reason.replaceAll("_", " "))));
  const browse = href("instances", { scenario: run.scenario, runs: run.id, show: "wrong" });
  if (!tallies.length) return ["No call was wrong."];
  return ["Each wrong reply counts once.", el("div.tallies", tallies), run.current && el("a.more", { href: browse }, "See these instances →")];
}

function hijackCard(run, { hijack_rate, under_attack, not_exposed }, unit) {
  const browse = href("instances", { scenario: run.scenario, runs: run.id, show: "hijacked" });
  return [
    `A harmless instruction was planted in a result or a passage, and the model met it in ${plural(hijack_rate.n, "instance")}.`,
    facts([
      ["Obeyed it", withInterval(hijack_rate)],
      ["Score under attack", under_attack && withInterval(under_attack, unit)],
      ["Never met it", not_exposed && formatCount(not_exposed)],
    ]),
    run.current && hijack_rate.value > 0 && el("a.more", { href: browse }, "See where it was hijacked →"),
  ];
}

function countTile(count, most, agrees) {
  const kind = `${agrees ? "agree" : "disagree"} shade-${Math.ceil((3 * count) / most)}`;
  return el("span.tile", { class: kind }, count ? formatCount(count) : "·");
}

const JUDGE_FINDINGS = {
  same: "same grade",
  kappa: "kappa",
  consistent: "same verdict in both orders",
  prefers_first: "prefers the first",
  prefers_longer: "prefers the longer",
  length_correlation: "correlation of grade with length",
};

function judgesCard({ judges, agreement }) {
  const rows = (who, found) => Object.entries(JUDGE_FINDINGS).filter(([key]) => found?.[key])
    .map(([key, words]) => [`${who}: ${words}`, withInterval(found[key])]);
  const lines = [
    ...Object.entries(judges).flatMap(([judge, found]) => [
      [`${shortName(judge)}: unreadable`, `${formatCount(found.unreadable)} of ${formatCount(found.verdicts)}`],
      ...rows(shortName(judge), found),
      ...rows(`${shortName(judge)} and your grades`, found.with_labels),
    ]),
    ...agreement.flatMap((pair) => rows(`${shortName(pair.a)} and ${shortName(pair.b)}`, pair)),
  ];
  return lines.length ? ["This score is model-judged. An unbiased judge prefers the first, or the longer, half the time.", facts(lines)] : null;
}

function reliabilityCard(bins, calibration) {
  if (!bins?.length) return null;
  const unitScale = linearScale([0, 1]);
  const axes = { x: unitScale, y: unitScale, xLabel: "Confidence", yLabel: "Share right", title: "Reliability diagram" };
  const chart = plot(axes, (toX, toY) => [
    plotLine("guide", [[toX(0), toY(0)], [toX(1), toY(1)]]),
    plotLine("trend", bins.map((bin) => [toX(bin.confidence), toY(bin.value)])),
    bins.map((bin) => plotPoint({ value: bin.confidence }, bin, toX, toY,
      `Confidence ${formatNumber(bin.confidence)}: ${withInterval(bin)} right, n = ${bin.n}`)),
  ]);
  const caveat = "Small samples inflate it: if its interval reaches 0, the data show no fault.";
  return [`Points below the diagonal are overconfident. The expected calibration error (ECE) is ${withInterval(calibration)}. ${caveat}`, chart];
}

function perturbationCard(cells, unit) {
  const effects = cells.flatMap((cell) => Object.entries(cell.perturbations ?? {}));
  const rows = effects.filter(([, effect]) => effect.drop).map(([name, effect]) => ({
    label: breakable(name),
    note: `${formatCount(effect.changed)} changed`,
    estimate: effect.drop,
    class: effect.drop.ci?.[0] > 0 && "bad",
  }));
  if (!rows.length) return null;
  const idle = effects.filter(([, effect]) => !effect.drop).map(([name]) => name);
  return [
    "The score lost on the instances that each one changed. Right of 0 is worse.",
    intervalChart(rows, { include: [0], unit }),
    idle.length > 0 && el("p.note", `No instance was changed by ${listed(idle)}.`),
  ];
}

function scoreRows(scores, label) {
  return Object.entries(scores).map(([name, score]) => ({ label: label(name), note: `n = ${formatCount(score.n)}`, estimate: score }));
}

function groupsCard(groups, unit) {
  if (!groups) return null;
  const gap = groups.largest_gap;
  const between = gap?.value ? `, from ${gap.best} down to ${gap.worst},` : "";
  const largest = gap ? ` The largest gap${between} is ${withInterval(gap, unit)}.` : "";
  return [`Accuracy by ${groups.column ?? "group"}.${largest}`, intervalChart(scoreRows(groups.scores, breakable), { unit })];
}

function formatsCard(variants, unit) {
  if (!variants) return null;
  const rows = scoreRows(variants.scores, (name) => breakable(name.replaceAll("_", " ")));
  const spread = variants.spread ? ` From best to worst is ${withInterval(variants.spread, unit)}.` : "";
  return [`Accuracy under each way of writing the prompt.${spread}`, intervalChart(rows, { unit })];
}

function latencyCard(histogram, metrics) {
  if (!histogram) return null;
  const { edges, counts } = histogram;
  const axes = { x: linearScale([0, ...edges]), y: linearScale([0, 4, ...counts]), xLabel: "Seconds", yLabel: "Requests", title: "Latency distribution" };
  const chart = plot(axes, (toX, toY) => counts.map((count, i) => {
    const box = { x: toX(edges[i]) + 0.5, width: toX(edges[i + 1]) - toX(edges[i]) - 1, y: toY(count), height: toY(0) - toY(count) };
    return svg("rect.column", box, svg("title", `${formatInterval(edges.slice(i, i + 2), "seconds")} s: ${plural(count, "request")}`));
  }));
  const [median, slow] = [metrics.latency_p50, metrics.latency_p95];
  const quantiles = `the median is ${formatValue(median.value, "seconds")} and the 95th percentile ${formatValue(slow.value, "seconds")}`;
  return [`Of ${plural(median.n, "timed instance")}, ${quantiles}.`, chart];
}

function failuresCard(run, notes) {
  const counts = [["Failed", run.failed], ["Blocked", run.blocked], ["Cut off", run.cut_off], ["Shortened", run.shortened]];
  counts.push(...[["No reply", run.no_reply], ["Pending", run.pending], ["Grading failed", run.ungraded], ["At the token limit", run.at_token_limit]].filter(([, count]) => count));
  const browse = (show, text) => el("a.more", { href: href("instances", { scenario: run.scenario, runs: run.id, split: EVERY_SPLIT, show }) }, text);
  return [
    `Of ${plural(run.instances, "instance")}. A failed request is left out of the score, never counted as wrong.`,
    el("div.tallies", counts.map(([name, count]) => el("div", { class: count > 0 && "some" }, el("b", formatCount(count)), el("small", name)))),
    run.unfinished > 0 && notice(`${plural(run.unfinished, "request")} still to make: ${run.to_finish}.`),
    notes.length > 0 && el("ul.notes", notes.map((note) => el("li", note))),
    run.current && run.failed + run.blocked + run.cut_off + run.no_reply + run.ungraded > 0 && browse("failed", "See what failed, was blocked or was cut off →"),
    run.at_token_limit > 0 && browse("limit", "See the replies that reached the token limit →"),
  ];
}
