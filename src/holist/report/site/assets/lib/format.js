// Numbers and names as a reader wants them.

function metricInfo(name) {
  return site.metrics[name] ?? { unit: "share", higher_is_better: true, description: "", label: name };
}

function formatDigits(value, options) {
  return value.toLocaleString("en", options).replace("E", "e").replaceAll("-", "−");
}

function formatNumber(value, unit = "share") {
  if (value == null) return "–";
  const size = Math.abs(value);
  const sign = value < 0 ? "−" : "";
  if (size >= 100) return sign + formatCount(Math.round(size));
  if (unit.toLowerCase() === "usd" && size >= 1) return sign + size.toFixed(2);
  if (unit === "seconds" || unit.toLowerCase() === "usd") {
    const notation = size > 0 && size < 1e-4 ? "scientific" : "standard";
    return sign + formatDigits(size, { notation, minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
  }
  return sign + size.toFixed(size < 10 ? 3 : 2);
}

function formatValue(value, unit = "share") {
  const number = formatNumber(value, unit);
  if (value == null) return number;
  if (unit.toLowerCase() === "usd") return number.replace(/^−?/, "$&$$");
  return unit === "seconds" ? `${number}\u00a0s` : number;
}

function formatSigned(value, unit) {
  return (value > 0 ? "+" : "") + formatValue(value, unit);
}

function formatInterval(ci, unit) {
  if (!ci) return "no interval";
  const ends = ci.map((end) => formatNumber(end, unit));
  // A dash would read as one more minus sign.
  return ends.join(ends[0].includes("−") ? " to " : "–");
}

function withInterval(value, unit) {
  const unbroken = formatInterval(value.ci, unit).replace("–", "–\u2060");
  return `${formatValue(value.value, unit)} (${unbroken})`;
}

function formatP(p) {
  return p == null ? "–" : p < 0.001 ? "<0.001" : p.toFixed(3);
}

function formatCount(count) {
  return count.toLocaleString("en", { maximumFractionDigits: 1 });
}

function formatSize(parameters) {
  return parameters.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

function formatDate(iso) {
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`;
}

function plural(count, noun, many = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : many}`;
}

function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function listed(names, most = 4) {
  const shown = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} others`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

function metricLabel(name) {
  const { label, higher_is_better } = metricInfo(name);
  return higher_is_better === false ? `${label}\u00a0↓` : label;
}

/** Each name's short form, where no other name has the same one. */
function shortForms(names, shorten) {
  const alone = [...groupBy(names, shorten)].filter(([short, group]) => short && group.length === 1);
  return new Map(alone.map(([short, [name]]) => [name, short]));
}

const SHORT_MODELS = shortForms(site.models.map(({ label }) => label), (label) => label.replace(/^[^,]*\//, ""));
const SHORT_SCENARIOS = shortForms(site.scenarios.map(({ name }) => name), (name) => (name.length > 30 ? name.split(":")[0] : name));

function shortName(label) {
  return SHORT_MODELS.get(label) ?? label;
}

function shortScenario(name) {
  return SHORT_SCENARIOS.get(name) ?? name;
}

function modelFacts(label) {
  const { access, parameters } = modelsByLabel.get(label) ?? {};
  const maker = label.slice(0, -shortName(label).length - 1).replace(/\/\.$/, "");
  return [maker, access, parameters && formatSize(parameters)].filter(Boolean).join(" · ");
}

function scenarioFacts({ task, domain, language }) {
  return capital([task, domain, language].filter((tag) => tag && tag !== "not stated").join(" · "));
}

/** What went wrong in a run, such as "2 failed, 1 cut off". */
function problemsOf(run) {
  const counts = { failed: run.failed, blocked: run.blocked, "without a reply": run.no_reply, pending: run.pending, "cut off": run.cut_off, shortened: run.shortened };
  const named = Object.entries(counts).filter(([, count]) => count);
  const text = named.map(([name, count]) => `${formatCount(count)} ${name}`).join(", ");
  return text || (run.unfinished ? "unfinished" : "");
}
