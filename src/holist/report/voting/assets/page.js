// The voting page. It is sent no model's name, and builds every element with `el`.

const CHOICES = [
  { winner: "model_a", label: "A is better", keys: ["a", "ArrowLeft"] },
  { winner: "tie", label: "Tie", keys: ["t"] },
  { winner: "both_bad", label: "Both are bad", keys: ["x"] },
  { winner: "model_b", label: "B is better", keys: ["b", "ArrowRight"] },
];
const ROLES = { system: "System", instructions: "Instructions", user: "User", assistant: "Assistant" };
const STALE = 410;
const SAVED_NAME = "holist-voter";
// A double click must not vote on a pair that nobody has read.
const SETTLING_MILLISECONDS = 250;

const main = document.querySelector("main");
const part = (id) => document.getElementById(id);
const state = { voter: null, ballot: null, last: null, busy: false, keys: new Map() };

async function post(path, fields) {
  let response;
  try {
    response = await fetch(path, { method: "POST", body: JSON.stringify(fields) });
  } catch {
    throw new Error("The server does not answer. Start `holist arena serve` again, then retry.");
  }
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** Runs one action at a time, and shows what goes wrong. */
async function act(action) {
  if (state.busy) return;
  state.busy = true;
  main.removeAttribute("data-ready");
  complain("");
  try {
    await action();
  } catch (error) {
    complain(error.message);
  }
  await new Promise((resolve) => setTimeout(resolve, SETTLING_MILLISECONDS));
  state.busy = false;
  main.setAttribute("data-ready", "");
}

function complain(message) {
  part("problem").textContent = message;
  part("problem").hidden = !message;
}

async function deal(voter) {
  const { ballot, skipped_before, voted, pairs } = await post("/ballot", { voter });
  state.voter = voter;
  localStorage.setItem(SAVED_NAME, voter);
  part("voter").textContent = voter;
  part("voter").hidden = false;
  part("progress").replaceChildren(
    el("progress", { value: voted, max: pairs || 1, "aria-hidden": "true" }),
    `${voted.toLocaleString("en")} of ${pairs.toLocaleString("en")}`,
  );
  if (ballot) showBallot({ ...ballot, skipped_before });
  else showEnd();
}

async function vote(winner, label) {
  try {
    await post("/vote", { ticket: state.ballot.ticket, winner });
    if (winner !== "skip") state.last = { ...state.ballot, skipped_before: false, winner };
    part("said").textContent = winner === "skip" ? "Skipped." : `Saved: ${label}.`;
  } catch (error) {
    if (error.status !== STALE) throw error;
    state.last = null;
    part("said").textContent = "";
    complain(error.message);
  }
  await deal(state.voter);
}

async function keep() {
  const ballot = state.ballot;
  state.last = ballot;
  await deal(state.voter);
  part("said").textContent = `Kept: ${CHOICES.find((each) => each.winner === ballot.winner).label}.`;
}

function goBack() {
  const ballot = state.last;
  state.last = null;
  part("said").textContent = "Vote again to change it.";
  showBallot(ballot);
}

function show(view, choices = [], moves = []) {
  if (state.last) moves = [{ label: "Change last vote", keys: ["u"], action: goBack }, ...moves];
  const focused = document.activeElement.dataset.key;
  state.keys = new Map([...choices, ...moves].flatMap((each) => each.keys.map((key) => [key, each])));
  main.replaceChildren(view);
  part("choices").replaceChildren(...choices.map(button));
  part("moves").replaceChildren(...moves.map(button));
  const same = focused && document.querySelector(`[data-key="${focused}"]`);
  (view.querySelector("input") || same || main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function button({ label, keys, action, winner, pressed }) {
  const attributes = {
    type: "button",
    "data-key": keys[0],
    "data-winner": winner,
    "aria-keyshortcuts": keys.join(" "),
    "aria-pressed": pressed && "true",
    onclick: () => act(action),
  };
  return el("button", attributes, label, el("kbd", { "aria-hidden": "true" }, keys[0]));
}

function showBallot(ballot) {
  state.ballot = ballot;
  const [a, b] = ballot.replies;
  const same = JSON.stringify(a.turns) === JSON.stringify(b.turns);
  const view = el(
    "div",
    el("header.page-head", el("p.kicker", ballot.scenario), el("h1", "Which reply is better?")),
    el(
      "section.card.asked",
      { "aria-label": "The prompt" },
      ballot.images.length > 0 &&
        el("div", ballot.images.map((src, n) => el("img", { src, alt: `Image ${n + 1} of the prompt` }))),
      ballot.prompt.map(([role, text]) => turn(role, text, ballot.prompt.length > 1 ? ROLES[role] : "Prompt")),
      ballot.references.length > 0 &&
        el("details", el("summary", "Reference answer"), ballot.references.map(words)),
    ),
    ballot.skipped_before && el("p.notice", "Only pairs that you skipped are left. A and B may have changed places."),
    same && el("p.notice", "The two replies are the same, word for word."),
    el("div.cards.pair", reply("A", a), reply("B", b)),
  );
  const choices = CHOICES.map((choice) => ({
    ...choice,
    pressed: choice.winner === ballot.winner,
    action: () => vote(choice.winner, choice.label),
  }));
  const onward = ballot.winner ? { label: "Keep it", action: keep } : { label: "Skip", action: () => vote("skip") };
  show(view, choices, [{ ...onward, keys: ["s"] }]);
}

function reply(letter, { turns, cut_off }) {
  return el(
    "section.card.reply",
    el("h2", `Reply ${letter}`, cut_off && el("span.mark.warn", "stopped at the token limit")),
    turns.map(([role, text]) => turn(role, text, role === "user" && ROLES.user)),
  );
}

function turn(role, text, heading) {
  return el("div.turn", { class: role === "user" && "user" }, heading && el("small", heading), words(text));
}

function words(text) {
  const [, layout] = state.ballot.layouts.find(([each]) => each === text);
  return el("div.words", text && formattedReply(text, layout));
}

function showEnd() {
  show(
    el(
      "div.alone",
      el("h1", "You have voted on every pair"),
      el("p.lede", "Your votes are saved. For the ratings, run this with the results folder:"),
      el("div.command", el("code", "holist arena DIR")),
    ),
  );
}

function askName() {
  const name = el("input", { id: "name", value: state.voter, maxlength: 60, required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    act(() => deal(name.value.trim()));
  };
  state.last = null;
  part("said").textContent = "";
  show(
    el(
      "div.alone",
      el("h1", "Vote ", el("em", "blind")),
      el("p.lede", "You will see a prompt and two models' replies, in random order and without their names. Pick the better one."),
      el("form", { onsubmit }, el("label.field.grow", el("span", "Your name"), name), el("button.primary", "Start")),
      el("p.note", "It is saved with your votes, so that each person has one vote on each pair."),
    ),
  );
  name.select();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  // In a reply, the arrows scroll a wide table.
  if (event.key.startsWith("Arrow") && event.target.closest(".words")) return;
  const chosen = state.keys.get(event.key) ?? state.keys.get(event.key.toLowerCase());
  // A key that is held down would vote on pair after pair. So would Enter, on a button.
  if (chosen || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (chosen && !event.repeat) act(chosen.action);
});
part("voter").addEventListener("click", askName);

state.voter = localStorage.getItem(SAVED_NAME);
askName();
if (state.voter) act(() => deal(state.voter));
else main.setAttribute("data-ready", "");
