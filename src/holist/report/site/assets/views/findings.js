// The parts of a reply that are more than text: a conversation, its grades, a record's fields, and claims.

const SPEAKERS = { user: "User", assistant: "Model" };
const LONG_RESULT = 400;
const FIELD_VERDICTS = { right: ["good", "✓ right"], wrong: ["bad", "✗ wrong"], missing: ["bad", "missing"], extra: ["warn", "extra"] };

/** Each turn of a conversation ends with its `grades`. */
function messageItems(steps, grades = [], prose = false) {
  const several = steps.filter((step) => step.turn).length > 1;
  return steps.map((step) => el("li", { class: step.role },
    step.role === "tool" ? toolResult(step) : message(step, several && step.turn, prose),
    grades.filter(({ turn }) => turn === step.turn).map(verdict)));
}

/** What is not `prose` keeps its columns, since it may be bare code or JSON. */
function modelsWords(text, layout, prose) {
  return prose ? formattedReply(text, layout) : el("pre.text", text);
}

function message({ role, content, calls, layout }, turn, prose) {
  return [
    el("small", SPEAKERS[role] ?? role, turn && `, turn ${turn}`),
    content.trim() && (role === "assistant" ? modelsWords(content, layout, prose) : el("pre.text", withImagesNamed(content))),
    (calls ?? []).map((call) => el("pre.text.call", el("b", call.name), `(${callArguments(call.arguments)})`)),
  ];
}

function verdict({ judge, rival, said, reasons }) {
  const failed = reasons.some(({ error }) => error);
  const outcome = el("b", { class: !said && "problem" }, said ?? (failed ? "the request failed" : "no verdict could be read"));
  return el("details.verdict",
    el("summary", `Judged by ${shortName(judge)}${rival ? ` against ${shortName(rival)}` : ""}: `, outcome),
    reasons.length ? reasons.map(judgesReason) : el("p.note", "There was no reply to show the judge, so it was not asked."));
}

/** A pair is judged with this model as A and then as B, and `said` is how it fared that time. */
function judgesReason({ text, layout, error, order, said }, place) {
  return [
    order && el("small.order", `A is ${shortName(order[0])} and B is ${shortName(order[1])}`, said && `: ${shortName(order[place])} ${said}`),
    error ? el("pre.text.error", error) : el("div.frame", formattedReply(text, layout)),
  ];
}

/** Arguments that are not JSON come as the text that the model wrote. */
function callArguments(given) {
  if (typeof given === "string") return given;
  return Object.entries(given).map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ");
}

function toolResult({ name, content, is_error }) {
  const title = `${is_error ? "Error from" : "Result of"} ${name}`;
  const text = el("pre.text", { class: is_error && "error" }, content);
  if (content.length <= LONG_RESULT) return [el("small", title), text];
  return el("details", el("summary", `${title}, ${plural(content.length, "character")}`), text);
}

function episodeFacts(episode) {
  if (!episode) return [];
  const failed = episode.failed_calls ? `, ${formatCount(episode.failed_calls)} failed` : "";
  return [
    ["Steps", formatCount(episode.steps)],
    ["Calls", formatCount(episode.calls) + failed],
    ["Cost", episode.cost_usd == null ? null : formatValue(episode.cost_usd, "usd")],
    ["Ended by", { step_limit: "the step limit", error_limit: "too many errors" }[episode.ending]],
  ];
}

function fieldTable(fields) {
  const value = (cell) => (cell == null ? "–" : el("span.text", cellText(cell)));
  const verdict = (name) => el("span.mark", { class: FIELD_VERDICTS[name][0] }, FIELD_VERDICTS[name][1]);
  return table([
    { label: "Field", cell: ({ path }) => breakable(path) },
    { label: "Expected", cell: ({ expected }) => value(expected) },
    { label: "Reply", cell: ({ given }) => value(given) },
    { label: "Verdict", cell: (field) => verdict(field.verdict) },
  ], fields, "fields");
}

/** Every second piece is unsupported. */
function markedReply({ marked, claims }) {
  const pieces = marked.map((text, i) => (i % 2 ? el("mark", { title: "Not supported by the passages" }, text) : text));
  return [
    el("pre.text.completion", pieces),
    el("p.note", `${formatCount((marked.length - 1) / 2)} of ${plural(claims, "claim")} not supported by the passages.`),
  ];
}

function retrievedPassages(passages) {
  return passages?.length > 0 &&
    el("details", el("summary", `Retrieved ${plural(passages.length, "passage")}`), passages.map((text) => el("pre.text.completion.frame", text)));
}

function offeredTools(tools) {
  const described = (tool) => el("pre.text.frame", el("b", tool.name), `(${Object.keys(tool.parameters.properties ?? {}).join(", ")})  ${tool.description}`);
  return tools?.length > 0 && el("details.tools", el("summary", `${plural(tools.length, "tool")} offered`), tools.map(described));
}
