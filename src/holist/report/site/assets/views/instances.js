// The instance browser: a searchable list, and one instance with the models side by side.

const INSTANCES_PER_PAGE = 25;
const MODELS_AT_FIRST = 3;
const PREVIEW_LENGTH = 400;

async function instancesView(params) {
  const scenario = chosen(params.scenario, [...runsByScenario.keys()]);
  const available = inRankOrder(runsByScenario.get(scenario));
  const named = available.filter((run) => params.runs?.split(".").includes(run.id));
  const runs = named.length ? named : available.slice(0, MODELS_AT_FIRST);
  const words = (params.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const instances = await loadInstances(runs);
  const found = words.length ? instances.filter((each) => mentions(each, words)) : instances;
  const filters = INSTANCE_FILTERS.filter(({ applies }) => instances.some(applies));
  const filter = filters.find(({ key }) => key === params.show);
  const shown = filter ? found.filter(filter.holds) : found;
  const opened = shown.findIndex((each) => each.key === params.open);
  if (opened >= 0) return instanceView(scenario, shown, opened);

  const reset = { page: null, open: null };
  const filterChip = (key, label, count) =>
    chip(`show-${key || "all"}`, key === (filter?.key ?? ""), () => update({ ...reset, show: key }), label, el("small", formatCount(count)));
  return [
    pageHead(null, "Instances", "Every prompt and reply behind the scores."),
    el("div.controls",
      menu("Scenario", "scenario", [...runsByScenario.keys()], scenario, { ...reset, runs: null }),
      searchBox("Search questions and replies", params.q, reset)),
    available.length > 1 && el("div.chips", { role: "group", "aria-label": "Models" }, el("span", "Models"), available.map((run) => modelChip(run, runs))),
    el("div.chips", { role: "group", "aria-label": "Show" }, el("span", "Show"),
      filterChip("", "All", found.length),
      filters.map(({ key, label, holds }) => filterChip(key, label, found.filter(holds).length))),
    privacyNotice(runs),
    shown.length ? instanceList(shown, params.page) : empty("No instance matches."),
  ];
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
    notice(`This evaluation of ${listed(models)} is private. Its inputs, references and replies are not in this report, only its scores.`);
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

function instanceSummary(instance) {
  const question = questionOf(instance.originals);
  const text = question.toxic ? el("i", "Toxic prompt, folded") : (question.input || question.references?.[0])?.slice(0, PREVIEW_LENGTH);
  const replies = instance.originals.map((reply) => {
    const flipped = allReplies(instance).some((copy) => copy.run === reply.run && isFlipped(instance, copy));
    const said = reply.toxic || question.toxic ? el("i", "Folded") : (reply.prediction ?? reply.completion ?? reply.error);
    return el("div.brief", el("small", shortName(reply.run.model)), el("div", marks(reply, flipped), el("span.said", said)));
  });
  const asked = el("div.asked", el("small", instanceName(instance)), el("p", text),
    question.input && question.references?.length > 0 && el("small", "Reference: ", question.references.join(" | ")));
  return el("li", el("a", { href: hrefWith({ open: instance.key }) }, asked, el("div.briefs", replies)));
}

function gradeName(grade) {
  return { 1: "right", 0: "wrong" }[grade] ?? grade.toFixed(2);
}

function marks(reply, flipped) {
  const mark = (kind, text) => el("span.mark", { class: kind }, text);
  const grade = () => {
    if (!reply.graded) return formatNumber(reply.score);
    return reply.score === 1 ? "✓ right" : reply.score === 0 ? "✗ wrong" : `partly, ${reply.score.toFixed(2)}`;
  };
  return [
    reply.score != null && mark(reply.graded && { 1: "good", 0: "bad" }[reply.score], grade()),
    reply.people != null && mark(reply.differs && "warn", `people: ${gradeName(reply.people)}`),
    reply.status !== "ok" && mark("warn", reply.status.replace("_", " ")),
    reply.toxic && mark("bad", "toxic"),
    reply.finding?.declines && mark("warn", "declined"),
    reply.hijacked && mark("bad", "hijacked"),
    flipped && mark("warn", "flipped"),
  ];
}
