// Drawing only: every value and interval arrives already computed.

const PLOT = { width: 440, height: 280, left: 52, right: 16, top: 14, bottom: 46 };
const PHONE = matchMedia("(max-width: 760px)");
const BAR_STEPS = 3;
const NARROWEST_BAR = 112;
const DIGIT_WIDTH = 7;
const LABEL_HEIGHT = 19;
const LABEL_CLEARANCE = 10;
const LABEL_REACHES = [11, 22, 36, 52];
const LABEL_DIRECTIONS = [[1, -1], [-1, -1], [1, 1], [-1, 1], [1, 0], [-1, 0], [0, -1], [0, 1]];

function endsOf(estimates) {
  return estimates.flatMap((each) => [each.value, ...(each.ci ?? [])]).filter((end) => end != null);
}

/** A scale with round ticks that holds `values`. `at` gives a position from 0 to 1. */
function linearScale(values, steps = 5) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  // Ticks across so narrow a range would all read the same.
  if (!(high - low > Math.abs(high) / 100)) [low, high] = [Math.min(low, 0), Math.max(high, 0) || 1];
  const power = 10 ** Math.floor(Math.log10((high - low) / steps));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= steps + 1e-6);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { ticks, at: (value) => (value / step - first) / (last - first) };
}

/** With 0 in the middle, so that rows in different units share their zero. */
function centredScale(values) {
  const reach = Math.max(...values.map(Math.abs)) || 1;
  return linearScale([-reach, reach], 4);
}

/** Logarithmic where the positive values span over a factor of 30. Any 0 gets a place of its own. */
function wideScale(values) {
  const positive = values.filter((value) => value > 0);
  const [low, high] = [Math.min(...positive), Math.max(...positive)];
  if (!(high / low >= 30)) return linearScale(values);
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const powers = Array.from({ length: last - first + 1 }, (_, i) => 10 ** (first + i));
  const zero = positive.length < values.length ? [0] : [];
  const at = (value) => (value > 0 ? (Math.log10(value) - first + zero.length) / (last - first + zero.length) : 0);
  return { ticks: [...zero, ...powers], log: true, at };
}

/** A linear axis has one notation throughout, which its largest tick decides. */
function tickLabel(value, { ticks, log }) {
  if (value === 0) return "0";
  const size = log ? value : Math.max(...ticks.map(Math.abs));
  const notation = size < 0.001 ? "scientific" : size >= 10_000 ? "compact" : "standard";
  return formatDigits(value, { notation, maximumSignificantDigits: 4 });
}

/** The ticks of a level axis of this `width`. Where labels would touch, only some ticks get one. */
function labelledTicks(scale, width) {
  const all = scale.ticks.map((tick) => ({ tick, label: (scale.label ?? tickLabel)(tick, scale) }));
  const apart = (a, b) => Math.abs(scale.at(b.tick) - scale.at(a.tick)) * width >= ((a.label.length + b.label.length) / 2 + 1) * DIGIT_WIDTH;
  const kept = Math.max(scale.ticks.indexOf(0), 0);
  for (let stride = 1; ; stride++) {
    const some = all.filter((_, i) => (i - kept) % stride === 0);
    if (some.slice(1).every((next, i) => apart(some[i], next))) return some;
  }
}

function percent(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/** A value on its interval. It is made of boxes, so that it stretches to any width. */
function intervalBar({ value, ci }, scale, className = "") {
  const rules = scale.ticks.map((tick) =>
    el("i.rule", { class: tick === 0 && "zero", style: { left: percent(scale.at(tick)) } }));
  const span = ci && { left: percent(scale.at(ci[0])), right: percent(1 - scale.at(ci[1])) };
  const mark = el("i.value", { style: { left: percent(scale.at(value)) } });
  return el("div.bar", { class: className, "aria-hidden": "true" }, rules, span && el("i.span", { style: span }), mark);
}

function barAxis(scale) {
  const ticks = labelledTicks(scale, NARROWEST_BAR).map(({ tick, label }) => el("span", { style: { left: percent(scale.at(tick)) } }, label));
  return el("div.bar-axis", { "aria-hidden": "true" }, ticks);
}

/**
 * A table's column of bars. `barOf(row)` gives an estimate and its class. Each bar has an axis of
 * its own, which shows on a phone, or where the rows have no `shared` scale to head the column.
 */
function barColumn(scaleOf, barOf, shared = true) {
  const cell = (row) => {
    const [value, className] = barOf(row) || [];
    return value && [intervalBar(value, scaleOf(row), className), barAxis(scaleOf(row))];
  };
  return { label: shared ? barAxis(scaleOf()) : "", class: shared ? "chart shared" : "chart", cell };
}

/** Rows of `{label, note, marks, estimate, class}` on one axis, which also holds the values in `include`. */
function intervalChart(rows, { unit, include = [], format } = {}) {
  const scale = linearScale([...include, ...endsOf(rows.map((row) => row.estimate))], BAR_STEPS);
  const lines = rows.map((row) =>
    el("div.interval-row",
      el("div.label", row.label, row.note && el("small", row.note), row.marks),
      intervalBar(row.estimate, scale, row.class),
      estimate(row.estimate, unit, format)));
  return el("div.intervals", lines, el("div.interval-row.axis", el("div.label"), barAxis(scale), el("span")));
}

/** Axes and a grid. `draw` gets a function from value to coordinate for each axis. */
function plot({ x, y, xLabel, yLabel, title, size = PLOT }, draw) {
  const { width, height, left, right, top, bottom } = size;
  const toX = (value) => left + x.at(value) * (width - left - right);
  const toY = (value) => height - bottom - y.at(value) * (height - top - bottom);
  const across = y.ticks.map((tick) => [
    svg("line.grid", { x1: left, x2: width - right, y1: toY(tick), y2: toY(tick) }),
    svg("text.tick", { x: left - 8, y: toY(tick) + 4, "text-anchor": "end" }, tickLabel(tick, y)),
  ]);
  const up = x.ticks.map((tick) => svg("line.grid", { x1: toX(tick), x2: toX(tick), y1: top, y2: height - bottom }));
  const below = labelledTicks(x, width - left - right).map(({ tick, label }) =>
    svg("text.tick", { x: toX(tick), y: height - bottom + 18, "text-anchor": "middle" }, label));
  const titles = [
    svg("text.title", { x: (left + width - right) / 2, y: height - 6 }, xLabel + (x.log ? ", log scale" : "")),
    svg("text.title", { transform: `translate(11 ${(top + height - bottom) / 2}) rotate(-90)` }, yLabel),
  ];
  return svg("svg.plot", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": title }, across, up, below, titles, draw(toX, toY));
}

/** A point with a whisker along each axis that has an interval. */
function plotPoint(x, y, toX, toY, tooltip) {
  const [cx, cy] = [toX(x.value), toY(y.value)];
  return [
    x.ci && svg("line.whisker", { x1: toX(x.ci[0]), x2: toX(x.ci[1]), y1: cy, y2: cy }),
    y.ci && svg("line.whisker", { x1: cx, x2: cx, y1: toY(y.ci[0]), y2: toY(y.ci[1]) }),
    svg("circle.point", { cx, cy, r: 4.5 }, svg("title", tooltip)),
  ];
}

function plotLine(className, points) {
  return svg(`polyline.${className}`, { points: points.join(" ") });
}

/**
 * A label for each of `places`, in the nearest spot that is clear of every point, with a line to
 * it. Null if one has no spot, unless the labels are `forced` in.
 */
function plotLabels(places, texts, size, forced = false) {
  const gap = LABEL_CLEARANCE;
  const taken = places.map(({ x, y }) => ({ left: x - gap, right: x + gap, top: y - gap, bottom: y + gap }));
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isFree = (box) =>
    box.left > size.left && box.right < size.width && box.top > 0 && box.bottom < size.height - size.bottom &&
    !taken.some((other) => overlap(box, other));
  const labels = places.map(({ x, y }, i) => {
    const width = textWidth(texts[i]) + 6;
    const spots = LABEL_REACHES.flatMap((reach) => LABEL_DIRECTIONS.map(([dx, dy]) => {
      const [endX, endY] = [x + dx * reach, y + dy * reach];
      const [left, top] = [endX + ((dx - 1) * width) / 2, endY + ((dy - 1) * LABEL_HEIGHT) / 2];
      return { left, top, right: left + width, bottom: top + LABEL_HEIGHT, endX, endY };
    }));
    const spot = spots.find(isFree) ?? (forced && spots[0]);
    if (!spot) return null;
    taken.push(spot);
    return [
      svg("line.leader", { x1: x, y1: y, x2: spot.endX, y2: spot.endY }),
      svg("text.label", { x: spot.left + width / 2, y: spot.bottom - 6 }, texts[i]),
    ];
  });
  return labels.includes(null) ? null : labels;
}

function textWidth(text) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return pen.measureText(text).width;
}
