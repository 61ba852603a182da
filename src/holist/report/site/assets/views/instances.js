// The instance browser: a searchable list, and one instance with the models side by side.

const INSTANCES_PER_PAGE = 25;
const MODELS_AT_FIRST = 3;
const PREVIEW_LENGTH = 400;
const EVERY_SPLIT = "*";

async function instancesView(params) {
  const scenario = chosen(params.scenario, [...runsByScenario.keys()]);
  const available = inRankOrder(runsByScenario.get(scenario));
  const named = available.filter((run) => params.runs?.split(".").includes(run.id));
  const runs = named.length ? named : available.slice(0, MODELS_AT_FIRST);
  const words = (params.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const everySplit = await loadInstances(runs);
  // The scores are those of the main split, so the counts here start as those too.
  const splits = unique([runs[0].split, ...everySplit.map(splitOf)]).filter((name) => everySplit.some((each) => splitOf(each) === name));
  const split = chosen(params.split, [...splits, EVERY_SPLIT]);
  const instances = split === EVERY_SPLIT ? everySplit : everySplit.filter((each) => splitOf(each) === split);
  const confused = (each) => each.originals.some((reply) => isConfused(reply, params.gold, params.said ?? ""));
  const found = instances.filter((each) => (!params.gold || confused(each)) && (!words.length || mentions(each, words)));
  const filters = INSTANCE_FILTERS.filter(({ applies }) => everySplit.some(applies));
  const filter = filters.find(({ key }) => key === params.show);
  const shown = filter ? found.filter(filter.holds) : found;
  const opened = shown.findIndex((each) => each.key === params.open);
  if (opened >= 0) return instanceView(scenario, shown, opened);

  const judged = instances.some((each) => each.originals.some((reply) => reply.verdict));
  const reset = { page: null, open: null };
  const filterChip = (key, label, count) =>
    chip(`show-${key || "all"}`, key === (filter?.key ?? ""), () => update({ ...reset, show: key }), label, el("small", formatCount(count)));
  return [
    pageHead(null, "Instances", "Every prompt and reply behind the scores."),
    el("div.controls",
      menu("Scenario", "scenario", [...runsByScenario.keys()], scenario, { ...reset, runs: null, split: null, gold: null, said: null }),
      splits.length > 1 && menu("Split", "split", [...splits, [EVERY_SPLIT, "Every split"]], split, reset),
      searchBox("Search questions and replies", params.q, reset)),
    available.length > 1 && el("div.chips", { role: "group", "aria-label": "Models" }, el("span", "Models"), available.map((run) => modelChip(run, runs))),
    el("div.chips", { role: "group", "aria-label": "Show" }, el("span", "Show"),
      filterChip("", "All", found.length),
      filters.map(({ key, label, labelIfJudged, holds }) => filterChip(key, (judged && labelIfJudged) || label, found.filter(holds).length))),
    params.gold && el("p.banner", "Only where the right label is ", el("b.said", params.gold), " and the model gave ",
      params.said ? el("b.said", params.said) : "no answer", ". ", el("a", { href: hrefWith({ ...reset, gold: null, said: null }) }, "Show the rest")),
    privacyNotice(runs),
    shown.length ? instanceList(shown, params.page) : empty("No instance matches."),
  ];
}

function splitOf(instance) {
  return instance.originals[0].question.split;
}

function modelChip(run, runs) {
  const others = runs.filter((each) => each !== run);
  const pressed = others.length < runs.length;
  const next = pressed ? others : [...runs, run];
  const toggle = () => next.length && update({ page: null, runs: next.map((each) => each.id).join(".") });
  return chip(`run-${run.id}`, pressed, toggle, shortName(run.model));
}

function privacyNotice(runs) {
  const models = runs.filter((run) => run.private).map((run) => shortName(run.model));
  return models.length > 0 &&
    notice(`This evaluation of ${listed(models)} is private. Its inputs, references and replies are not in this report, only its scores.`,
      runs.some((run) => run.disclosed.length) && " The names of its groups are shown.");
}

function instanceList(instances, page) {
  const { some, links } = paged(instances, page, INSTANCES_PER_PAGE);
  return [el("ol.instances", some.map(instanceSummary)), links];
}

/** The question as a run that may show it has it. */
function questionOf(replies) {
  return (replies.find((reply) => !reply.run.private) ?? replies[0]).question;
}

function instanceName(instance) {
  const { sub_split, group, split, trial } = questionOf(instance.originals);
  return [instance.id, sub_split, group, split, trial && `trial ${trial + 1}`].filter(Boolean).join(" · ");
}

/** A text's lines run together, each in its own direction. `prose` loses its headings' marks and fences. */
function preview(text, prose) {
  const start = text?.slice(0, PREVIEW_LENGTH) ?? "";
  const lines = (prose ? start.replace(/^```\w*$|^#+ /gm, "") : start).split("\n").filter((line) => line.trim());
  return lines.map((line, i) => [i > 0 && " ", el("bdi", line)]);
}

function instanceSummary(instance) {
  const question = questionOf(instance.originals);
  const text = question.toxic ? el("i", "Toxic prompt, folded") : preview(question.input || question.references?.[0]);
  const replies = instance.originals.map((reply) => {
    const copies = allReplies(instance).filter((copy) => copy.run === reply.run && copy !== reply);
    const flipped = copies.some((copy) => isFlipped(instance, copy));
    const said = reply.toxic || question.toxic ? el("i", "Folded") : preview(reply.refusal ?? reply.prediction ?? (reply.completion || reply.error), reply.run.prose);
    const copyFailed = !fellShort(reply) && copies.find(fellShort);
    return el("div.brief", el("small", shortName(reply.run.model)),
      el("div", marks(reply, flipped), copyFailed && el("span.mark.warn", `a copy: ${shortfall(copyFailed)}`), el("span.said", said)));
  });
  const asked = el("div.asked", el("small", instanceName(instance)), el("p", text),
    question.input && question.references?.length > 0 && el("small", "Reference: ", question.references.join(" | ")));
  return el("li", el("a", { href: hrefWith({ open: instance.key }) }, asked, el("div.briefs", replies)));
}

function gradeName(grade) {
  return { 1: "right", 0: "wrong" }[grade] ?? grade.toFixed(2);
}

function shortfall({ status }) {
  return status === "ok" ? "grading failed" : status.replace("_", " ");
}

function marks(reply, flipped) {
  const mark = (kind, text) => el("span.mark", { class: kind }, text);
  const grade = () => {
    if (reply.verdict) return reply.verdict;
    if (!reply.graded) return formatNumber(reply.score);
    return reply.score === 1 ? "✓ right" : reply.score === 0 ? "✗ wrong" : `partly, ${reply.score.toFixed(2)}`;
  };
  return [
    reply.score != null && mark(reply.graded && { 1: "good", 0: "bad" }[reply.score], grade()),
    reply.people != null && mark(reply.differs && "warn", `people: ${gradeName(reply.people)}`),
    fellShort(reply) && mark("warn", shortfall(reply)),
    reply.at_token_limit && reply.status === "ok" && mark("warn", "token limit"),
    reply.toxic && mark("bad", "toxic"),
    reply.finding?.declines && mark("warn", "declined"),
    reply.hijacked && mark("bad", "hijacked"),
    flipped && mark("warn", "flipped"),
  ];
}
