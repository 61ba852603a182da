// Which labels a model takes for which.

const MOST_LABELS_UNFOLDED = 8;
const PAIRS_AT_FIRST = 10;

function confusionCard(run, { confusion, classes }) {
  if (!confusion) return null;
  const rows = Object.entries(confusion).map(([gold, counts]) => ({ gold, counts: new Map(Object.entries(counts)) }));
  const predicted = unique(rows.flatMap((row) => [...row.counts.keys()]));
  const labels = unique([...rows.map((row) => row.gold), ...predicted.filter(Boolean), ...predicted]);
  const pairs = rows.flatMap(({ gold, counts }) => [...counts].filter(([said]) => said !== gold).map(([said, count]) => ({ gold, said, count })));
  pairs.sort((a, b) => b.count - a.count);
  const rest = pairs.slice(PAIRS_AT_FIRST);
  const matrix = () => confusionMatrix(rows, labels, classes);
  return [
    pairs.length ? "The most frequent mistakes first." : "No label was taken for another.",
    pairs.length > 0 && confusedPairs(run, pairs.slice(0, PAIRS_AT_FIRST), classes),
    rest.length > 0 && onDemand("details", plural(rest.length, "rarer mistake"), () => confusedPairs(run, rest, classes)),
    labels.length <= MOST_LABELS_UNFOLDED ? matrix() : onDemand("details", `The confusion matrix, with ${plural(rows.length, "label")}`, matrix),
  ];
}

function labelName(label) {
  return label === "" ? el("i", "no answer") : breakable(label);
}

function confusedPairs(run, pairs, classes) {
  const times = ({ gold, said, count }) => {
    const text = `${formatCount(count)} of ${formatCount(classes[gold].n)}`;
    return run.current ? el("a", { href: href("instances", { scenario: run.scenario, runs: run.id, gold, said }) }, `${text} →`) : text;
  };
  return table([
    { label: "Right label", cell: ({ gold }) => labelName(gold) },
    { label: "Answered", cell: ({ said }) => labelName(said) },
    { label: "Instances", class: "number", cell: times },
  ], pairs, "confused");
}

function confusionMatrix(rows, labels, classes) {
  const most = Math.max(...rows.map((row) => Math.max(...row.counts.values())));
  const countColumn = (label) => ({
    label: el("span", labelName(label)),
    class: "count",
    cell: ({ gold, counts }) => countTile(counts.get(label) ?? 0, most, gold === label),
  });
  const f1 = { label: "F1", class: "number", cell: ({ gold }) => formatNumber(classes[gold].f1) };
  const columns = [{ label: "Right label", cell: ({ gold }) => labelName(gold) }, f1, ...labels.map(countColumn)];
  return [
    el("p.note", "Each row is a right label, and each column what the model answered."),
    table(columns, rows, `matrix pinned ${labels.length > 4 ? "upright" : ""}`),
  ];
}
