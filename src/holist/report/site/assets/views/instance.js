// One instance: its prompt, the replies side by side, and each perturbation as a difference.

function instanceView(scenario, instances, position) {
  const instance = instances[position];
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
  return before + (input ?? "") + (after ?? "");
}

/** One card for each distinct prompt: chat models and shortened prompts differ from the rest. */
function promptCards(replies) {
  const groups = groupBy(replies.filter((reply) => !reply.run.private), (reply) => wholePrompt(reply.question));
  return [...groups].filter(([prompt]) => prompt).map(([, group]) => {
    const { before, input, after, toxic, tools, has_passages, is_script } = group[0].question;
    const cut = before.length > 300 && !has_passages ? before.lastIndexOf("\n") + 1 : 0;
    const kind = is_script ? "The simulated user's script" : "Prompt";
    const title = groups.size > 1 ? `${kind} for ${listed(group.map((reply) => shortName(reply.run.model)))}` : kind;
    return card(title, null, foldedIf(toxic, () => [
      cut > 0 && el("details", el("summary", "Instructions and examples"), el("pre.text.frame", before.slice(0, cut))),
      el("pre.text", el("span.frame", before.slice(cut)), input, el("span.frame", after)),
      pictures(group[0].question),
      offeredTools(tools),
    ]));
  });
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
    return image;
  }));
}

function changeCard(instance, replies) {
  const reply = replies.find((each) => !each.run.private);
  if (!reply) return null;
  const [original, copy] = [instance.originals.find((each) => each.run === reply.run).question, reply.question];
  const toolNames = (question) => (question.tools ?? []).map((tool) => tool.name).join(", ");
  // A change of format, passages or tools leaves the input alone.
  const text = [(question) => question.input ?? "", toolNames].find((part) => part(original) !== part(copy)) ?? wholePrompt;
  // Word by word, another order reads as noise.
  const changed = copy.perturbation.startsWith("reordered_") ? text(copy) : textDifference(text(original), text(copy));
  return el("div.card", foldedIf(original.toxic, () => [
    el("pre.text", changed),
    String(original.pictures) !== String(copy.pictures) && pictures(copy),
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

function replyText({ run, completion, prediction, samples, thinking, options, error, grades, transcript, finding, retrieved }) {
  const { reason, detail, fields, marked } = finding ?? {};
  const shownAbove = transcript?.length > 0 || marked;
  const texts = shownAbove ? [] : samples?.length ? samples : completion == null ? [] : [completion];
  const structured = fields || reason || transcript?.at(-1)?.calls || prediction === "[]";
  const read = completion != null && run.graded && prediction !== completion.trim() && !structured;
  const written = texts.map((text) => (text.trim() ? el("pre.text.completion", text) : el("p.note", "An empty reply.")));
  const scored = (options ?? []).map(([text, logprob]) => el("div.option", el("span.text", text), el("span", formatNumber(logprob))));
  return [
    thinking && el("details", el("summary", "Thinking"), el("pre.text.frame", thinking)),
    retrievedPassages(retrieved),
    transcript?.length > 0 && transcriptList(transcript),
    marked && markedReply(finding),
    fields ? [fieldTable(fields), el("details", { open: prediction == null }, el("summary", "The reply as written"), written)] : written,
    (detail ?? reason) && el("p.note.why", el("span.said", detail ?? reason)),
    read && el("p.note", prediction == null ? "No answer could be read." : ["Read as ", el("span.text", prediction)]),
    error && el("pre.text.error", error),
    scored.length > 0 && el("details", el("summary", "Log-probability of each scored text"), scored),
    (grades ?? []).map(verdict),
  ];
}

function verdict({ judge, turn, rival, value, reasons }) {
  const about = `${shortName(judge)}, turn ${turn}${rival ? `, against ${shortName(rival)}` : ""}`;
  return el("details.verdict",
    el("summary", `Judged by ${about}: ${value == null ? "no verdict" : formatNumber(value)}`),
    reasons.map((text) => el("pre.text.frame", text)));
}

/** Toxic text is not put in the page until the reader asks for it. */
function foldedIf(toxic, contents) {
  if (!toxic) return contents();
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(el("div", contents()));
  return el("details.toxic", { ontoggle }, el("summary", "Show text that may be toxic"));
}
