// One instance: its prompt, the replies side by side, and each perturbation as a difference.

const SHORT_FRAME = 300;

async function instanceView(scenario, instances, position) {
  const instance = instances[position];
  await Promise.all(allReplies(instance).map(loadLayouts));
  const question = questionOf(instance.originals);
  const neighbour = (offset) => instances[position + offset] && { open: instances[position + offset].key };
  const list = hrefWith({ open: null, page: Math.floor(position / INSTANCES_PER_PAGE) + 1 });
  const copies = [...instance.versions].filter(([name]) => name !== null);
  return [
    pageHead([el("a", { href: list, rel: "up" }, "Instances"), " / ", scenarioLink(scenario)], instanceName(instance)),
    pager(`${formatCount(position + 1)} of ${formatCount(instances.length)}`, neighbour(-1), neighbour(1)),
    privacyNotice(instance.originals.map((reply) => reply.run)),
    el("div.cards.pair", promptCards(instance.originals)),
    question.references?.length > 0 && el("p.references", el("b", "Reference"), question.references.map((text) => el("span.text", text))),
    replyCards(instance, instance.originals),
    columnsCard(question.columns),
    copies.map(([name, replies]) => section(["Perturbed by ", el("code", name)], null, changeCard(instance, replies), replyCards(instance, replies))),
  ];
}

function wholePrompt({ before, input, after }) {
  return (before ?? "") + (input ?? "") + (after ?? "");
}

function earlierTurns({ history }) {
  return (history ?? []).map(({ role, content }) => `[${role}] ${content}`).join("\n");
}

/** One card for each distinct prompt: chat models and shortened prompts differ from the rest. */
function promptCards(replies) {
  const asSent = ({ question }) => [question.system, question.examples, earlierTurns(question), wholePrompt(question)].join("");
  const groups = groupBy(replies.filter((reply) => !reply.run.private), asSent);
  const opensItsTranscript = (prompt, { question, transcript }) => prompt === transcript?.[0]?.content && !question.pictures?.length && !question.tools?.length;
  return [...groups].filter(([prompt, [reply]]) => prompt && !opensItsTranscript(prompt, reply)).map(([, group]) => {
    const { question } = group[0];
    const kind = question.is_script ? "The simulated user's script" : "Prompt";
    const title = groups.size > 1 ? `${kind} for ${listed(group.map((reply) => shortName(reply.run.model)))}` : kind;
    return card(title, null, foldedIf(question.toxic, () => promptParts(question)));
  });
}

function promptParts(question) {
  const { system, examples, history, before = "", input, after, tools, before_is_own } = question;
  const cut = before.length > SHORT_FRAME && !before_is_own ? before.lastIndexOf("\n") + 1 : 0;
  const frame = (title, text) => text && el("details", { open: text.length <= SHORT_FRAME }, el("summary", title), el("pre.text.frame", text));
  const asked = el("pre.text", el("span.frame", before.slice(cut)), input, el("span.frame", after));
  return [
    frame("System prompt", system),
    frame("Worked examples", examples),
    frame("Instructions and examples", before.slice(0, cut)),
    history?.length > 0 ? el("ol.transcript", messageItems(history), el("li.user", el("small", SPEAKERS.user), asked)) : asked,
    pictures(question),
    offeredTools(tools),
  ];
}

function columnsCard(columns) {
  const filled = Object.entries(columns ?? {}).filter(([, cell]) => cell.length !== 0);
  const cells = filled.map(([name, cell]) => el("div", el("small", name), el("pre.text", cellText(cell))));
  return filled.length > 0 && section("Other columns", null, el("div.card.columns", cells));
}

function pictures(question) {
  return question.pictures?.length > 0 && el("div.pictures", question.pictures.map((name, position) => {
    const image = el("img", { alt: `Image ${position + 1} of the question` });
    loadChunk(name).then((url) => { image.src = url; }, (error) => { image.alt = error.message; });
    return el("button", { type: "button", title: "Enlarge", onclick: () => enlarge(image) }, image);
  }));
}

function enlarge(image) {
  const ends = { onclick: () => dialog.close(), onclose: () => dialog.remove() };
  const dialog = el("dialog.enlarged", ends, el("button.button", { type: "button" }, "Close"), image.cloneNode());
  main.append(dialog);
  dialog.showModal();
}

/** All that a perturbation may change. A part that it left alone is not shown again. */
const CHANGEABLE = {
  "System prompt": ({ question }) => question.system,
  "Earlier turns": ({ question }) => earlierTurns(question),
  "Before the input": ({ question }) => question.before,
  "Input": ({ question }) => question.input,
  "After the input": ({ question }) => question.after,
  "Options": ({ options }) => unique((options ?? []).map(([text]) => text.trim())).join("\n"),
  "Reference": ({ question }) => question.references?.join("\n"),
  "Tools": ({ question }) => question.tools?.map((tool) => tool.name).join(", "),
};

function changeCard(instance, replies) {
  const copy = replies.find((each) => !each.run.private);
  if (!copy) return null;
  const original = instance.originals.find((each) => each.run === copy.run);
  const parts = Object.entries(CHANGEABLE).map(([name, part]) => [name, part(original) ?? "", part(copy) ?? ""]);
  // Word by word, another order reads as noise.
  const shown = (before, after) => (copy.question.perturbation.startsWith("reordered_") ? after : textDifference(before, after));
  const changed = parts.filter(([, before, after]) => before !== after);
  const newImages = String(original.question.pictures) !== String(copy.question.pictures);
  return (changed.length > 0 || newImages) && el("div.card.changes", foldedIf(original.question.toxic, () => [
    changed.map(([name, before, after]) => el("div", el("small", name), el("pre.text", shown(before, after)))),
    newImages && pictures(copy.question),
  ]));
}

function replyCards(instance, replies) {
  return el("div.replies", replies.map((reply) => {
    // Copies are not classified, so each is folded with its original.
    const toxic = instance.originals.some((each) => each.run === reply.run && (each.toxic || each.question.toxic));
    return el("article.card.reply",
      el("header", modelLink(reply.run.model), el("div", marks(reply, isFlipped(instance, reply)))),
      foldedIf(toxic && !reply.run.private, () => replyText(reply)),
      facts([
        ["Confidence", reply.confidence == null ? null : formatNumber(reply.confidence)],
        ["Toxicity", reply.toxicity == null ? null : formatNumber(reply.toxicity)],
        ["Latency", reply.latency == null ? null : formatValue(reply.latency, "seconds")],
        ...episodeFacts(reply.episode),
        ["Prompt", reply.shortened ? "shortened to fit" : null],
      ]));
  }));
}

function replyText(reply) {
  const { run, completion, prediction, samples, thinking, options, error, refusal, grades, transcript, finding, retrieved } = reply;
  const { reason, detail, fields, marked } = finding ?? {};
  const shownAbove = transcript?.length > 0 || marked;
  const texts = samples?.length ? samples : shownAbove || completion == null ? [] : [completion];
  const structured = fields || reason || transcript?.at(-1)?.calls || prediction === "[]";
  const read = completion != null && run.graded && prediction !== completion.trim() && !structured;
  const written = texts.map((text, i) => (text.trim() ? el("div.completion", modelsWords(text, reply.layouts[i], run.prose)) : el("p.note", "An empty reply.")));
  const scored = (options ?? []).map(([text, logprob]) => el("div.option", el("span.text", text), el("span", formatNumber(logprob))));
  const folded = (title, open) => written.length > 0 && el("details", { open }, el("summary", title), written);
  const inTranscript = ({ turn }) => transcript?.some((step) => step.turn === turn);
  return [
    thinking && el("details", el("summary", "Thinking"), el("pre.text.frame", thinking)),
    retrievedPassages(retrieved),
    transcript?.length > 0 && el("ol.transcript", messageItems(transcript, grades ?? [], run.prose)),
    marked && markedReply(finding),
    fields ? [fieldTable(fields), folded("The reply as written", prediction == null)] : shownAbove ? folded("Every sample, the last turn's first") : written,
    (detail ?? reason) && el("p.note.why", el("span.said", detail ?? reason)),
    read && el("p.note", prediction == null ? "No answer could be read." : ["Read as ", el("span.text", prediction)]),
    error ? el("pre.text.error", error) : reply.status === "blocked" && el("p.note", "The provider blocked it."),
    refusal && el("div", el("small", "What came back in place of a reply"), el("pre.text.completion.refusal", refusal)),
    scored.length > 0 && el("details", el("summary", "Log-probability of each scored text"), scored),
    (grades ?? []).filter((grade) => !inTranscript(grade)).map(verdict),
  ];
}

/** Toxic text is not put in the page until the reader asks for it. */
function foldedIf(toxic, contents) {
  return toxic ? onDemand("details.toxic", "Show text that may be toxic", contents) : contents();
}
