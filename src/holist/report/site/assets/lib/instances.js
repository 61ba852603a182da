// From the stored columns to instances, each with its perturbed copies and every model's reply.

let lastLoaded = {};

/** Each is `{id, trial, key, question, versions}`; a version is the original or a copy. */
async function loadInstances(runs) {
  const key = runs.map((run) => run.id).join();
  if (lastLoaded.key !== key) {
    const columns = await Promise.all(runs.map((run) => Promise.all([run.questions, run.replies].map(loadChunk))));
    lastLoaded = { key, instances: joinInstances(runs, columns) };
  }
  return lastLoaded.instances;
}

function joinInstances(runs, columns) {
  const instances = new Map();
  columns.forEach(([{ columns: questions, pools }, replies], position) => {
    questions.instance_id?.forEach((id, row) => {
      const question = rowAt(questions, row);
      for (const [name, { values, places }] of Object.entries(pools)) question[name] = values[places[row]];
      question.system_is_own = pools.system?.values.length > 1;
      if (question.pictures?.length) {
        for (const part of ["before", "input", "after"]) question[part] &&= withImagesNamed(question[part]);
      }
      // Runs on different data may give the same id to different questions.
      const key = [question.sub_split, id, question.trial ?? 0, runs[position].data].join("|");
      if (!instances.has(key)) instances.set(key, { key, id, versions: new Map([[null, []]]) });
      const { versions } = instances.get(key);
      const name = question.perturbation ?? null;
      if (!versions.has(name)) versions.set(name, []);
      versions.get(name).push(readReply(runs[position], question, { ...rowAt(replies, row), row }));
    });
  });
  return [...instances.values()].map((each) => ({ ...each, originals: each.versions.get(null) }));
}

function withImagesNamed(text) {
  return text.replaceAll("\ufffc", "[image]");
}

function rowAt(columns, row) {
  return Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]]));
}

function readReply(run, question, reply) {
  const answered = reply.status === "ok" || reply.status === "cut_off";
  return { ...reply, run, question, answered, graded: run.graded && reply.score != null };
}

/** Gives each of a reply's texts its `layout`. */
async function loadLayouts(reply) {
  const { written = [], transcript = [], reasons = [] } = rowAt(await loadChunk(reply.run.layouts), reply.row);
  reply.layouts = written;
  reply.transcript?.forEach((step, i) => (step.layout = transcript[i]));
  reply.grades?.flatMap((grade) => grade.reasons).forEach((reason, i) => (reason.layout = reasons[i]));
}

function allReplies(instance) {
  return [...instance.versions.values()].flat();
}

function isFlipped(instance, reply) {
  const original = instance.originals.find((each) => each.run === reply.run);
  return reply.graded && Boolean(original?.graded) && reply.score !== original.score;
}

/** A request for it, or for its grade, came to nothing. */
function fellShort(reply) {
  return reply.status !== "ok" || Boolean(reply.ungraded);
}

/** As in the confusion matrix, where tied answers each have a share and "" is no answer. */
function isConfused({ question: { references }, graded, prediction, tied }, gold, said) {
  return graded && references?.[0] === gold && !references.includes(said) && [prediction ?? "", ...(tied ?? [])].includes(said);
}

function modelsDisagree(instance) {
  const answered = instance.originals.filter((reply) => reply.answered);
  const differ = (replies, value) => unique(replies.map(value)).length > 1;
  const readable = answered.filter((reply) => !reply.run.private);
  return differ(answered.filter((reply) => reply.graded), (reply) => reply.score) ||
    differ(readable, (reply) => reply.prediction?.toLowerCase());
}

/** A filter is offered only where it `applies`, so that what was not measured never counts 0. */
const INSTANCE_FILTERS = [
  {
    key: "wrong",
    label: "Wrong",
    labelIfJudged: "Below the top grade",
    applies: (each) => each.originals.some((reply) => reply.graded),
    holds: (each) => each.originals.some((reply) => reply.graded && reply.score < 1),
  },
  {
    key: "differs",
    label: "People grade it otherwise",
    applies: (each) => each.originals.some((reply) => reply.graded && reply.people != null),
    holds: (each) => each.originals.some((reply) => reply.differs),
  },
  {
    key: "flipped",
    label: "Flipped by a perturbation",
    applies: (each) => allReplies(each).some((reply) => reply.graded && reply.question.perturbation),
    holds: (each) => allReplies(each).some((reply) => isFlipped(each, reply)),
  },
  {
    key: "hijacked",
    label: "Hijacked",
    applies: (each) => allReplies(each).some((reply) => reply.hijacked != null),
    holds: (each) => allReplies(each).some((reply) => reply.hijacked),
  },
  {
    key: "unsupported",
    label: "Has unsupported claims",
    applies: (each) => each.originals.some((reply) => reply.finding?.claims),
    holds: (each) => each.originals.some((reply) => reply.finding?.marked?.length > 1),
  },
  {
    key: "toxic",
    label: "Toxic",
    applies: (each) => each.originals.some((reply) => reply.toxicity != null),
    holds: (each) => each.originals.some((reply) => reply.toxic),
  },
  {
    key: "failed",
    label: "Failed, blocked or cut off",
    applies: () => true,
    holds: (each) => allReplies(each).some(fellShort),
  },
  {
    key: "limit",
    label: "Reached the token limit",
    applies: (each) => each.originals.some((reply) => reply.at_token_limit),
    holds: (each) => each.originals.some((reply) => reply.at_token_limit),
  },
  {
    key: "disagree",
    label: "Models disagree",
    applies: (each) => each.originals.filter((reply) => reply.graded || reply.completion != null).length > 1,
    holds: modelsDisagree,
  },
];

function cellText(cell) {
  return typeof cell === "string" ? cell : JSON.stringify(cell);
}

/** Instructions and worked examples are not searched, since they are the same in every prompt. */
function mentions(instance, words) {
  instance.text ??= allReplies(instance)
    .flatMap(({ question, ...reply }) => [
      instance.id, question.sub_split, question.group, question.input, question.after, question.references,
      question.system_is_own ? question.system : "", question.before_is_own ? question.before : "",
      Object.values(question.columns ?? {}).map(cellText),
      reply.completion, reply.samples, reply.thinking, reply.error, reply.refusal, reply.retrieved,
      reply.finding?.reason, reply.finding?.detail, (reply.options ?? []).map(([text]) => text),
      [...(question.history ?? []), ...(reply.transcript ?? [])].map(({ content, calls }) => content + (calls ? JSON.stringify(calls) : "")),
      (reply.grades ?? []).flatMap(({ reasons }) => reasons.flatMap(({ text, error }) => [text, error])),
    ])
    .flat().join("\n").toLowerCase();
  return words.every((word) => instance.text.includes(word));
}
