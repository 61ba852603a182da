// A perturbed text, shown as its changes from the original.

const MOST_PAIRS_OF_WORDS = 250_000;
const PHRASE_WORDS = 8;
const PHRASES_TRIED = 32;
const CONTEXT_LENGTH = 160;

/** Pieces of `{tag, text}`, where the tag is span for what both texts have, del or ins. */
function differences(before, after) {
  const [old, changed] = [before, after].map((text) => text.match(/\s+|[\p{L}\p{N}'’]+|[^]/gu) ?? []);
  const pieces = [];
  align(old, changed, (tag, text) => {
    if (!text) return;
    if (pieces.at(-1)?.tag === tag) pieces.at(-1).text += text;
    else pieces.push({ tag, text });
  });
  return pieces;
}

/** The work grows with the product of the lengths, so long texts are aligned half by half. */
function align(old, changed, add) {
  if (old.length * changed.length <= MOST_PAIRS_OF_WORDS) return alignExactly(old, changed, add);
  const [i, j] = meetingPoint(old, changed);
  align(old.slice(0, i), changed.slice(0, j), add);
  align(old.slice(i), changed.slice(j), add);
}

/** Where a phrase from the middle of the old text is in the changed one. A text may repeat itself,
 * so of several phrases the one that has moved least is taken. */
function meetingPoint(old, changed) {
  const phrase = (words, at) => words.slice(at, at + PHRASE_WORDS).join("").toLowerCase();
  const places = groupBy(changed.keys(), (j) => phrase(changed, j));
  const found = [];
  for (let i = old.length >> 1; i > old.length >> 2 && found.length < PHRASES_TRIED; i--) {
    if (places.has(phrase(old, i))) found.push(places.get(phrase(old, i)).map((j) => [i, j]));
  }
  if (!found.length) return [old.length >> 1, changed.length >> 1];
  const moved = ([i, j]) => Math.abs(j - (i * changed.length) / old.length);
  return found.flat().reduce((a, b) => (moved(b) < moved(a) ? b : a));
}

function alignExactly(old, changed, add) {
  // Runs of spaces match whatever their lengths, so that the words around them stay aligned.
  const [oldKeys, changedKeys] = [old, changed].map((words) => words.map((word) => word.replace(/^ +$/, " ")));
  // common[i][j] is the length of the longest sequence that old from i and changed from j share.
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(changed.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = changed.length - 1; j >= 0; j--) {
      common[i][j] = oldKeys[i] === changedKeys[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < old.length || j < changed.length; ) {
    if (oldKeys[i] === changedKeys[j]) {
      const kept = Math.min(old[i].length, changed[j].length);
      add("span", old[i].slice(0, kept));
      add("del", old[i++].slice(kept));
      add("ins", changed[j++].slice(kept));
    } else if (j === changed.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) {
      add("del", old[i++]);
    } else {
      add("ins", changed[j++]);
    }
  }
}

function textDifference(before, after) {
  return differences(before, after).map(({ tag, text }) => (tag === "span" ? unchanged(text) : el(tag, text)));
}

/** A long stretch is folded, so that the changes on either side of it can be found. */
function unchanged(text) {
  const letters = [...text];
  if (letters.length <= 4 * CONTEXT_LENGTH) return el("span", text);
  const label = `… ${plural(letters.length - 2 * CONTEXT_LENGTH, "unchanged character")} …`;
  const unfold = el("button.unfold", { type: "button", onclick: () => span.replaceChildren(text) }, label);
  const span = el("span", letters.slice(0, CONTEXT_LENGTH).join(""), unfold, letters.slice(-CONTEXT_LENGTH).join(""));
  return span;
}
