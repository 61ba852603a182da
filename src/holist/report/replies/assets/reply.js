// A reply as people read it. It needs `el`, which makes every string a text node.

// Code reads left to right in any reply. Lines take their own direction, by the style sheet.
const REPLY_DIRECTIONS = { pre: "ltr", code: "ltr", ul: "auto", ol: "auto", blockquote: "auto", table: "auto" };

/** `layout` is what `layout(text)` gave in Python. With one, a button shows the raw text. */
function formattedReply(text, layout) {
  if (!layout) return el("div.prose", el("p", text));
  // Python counts characters, where JavaScript counts an emoji as two.
  const characters = [...text];
  const draw = (node) => {
    if (typeof node === "string") return node;
    const [tag, ...children] = node;
    if (typeof tag === "number") return characters.slice(...node).join("");
    const drawn = el(tag, { dir: REPLY_DIRECTIONS[tag] }, children.map(draw));
    return tag === "table" ? el("div.wide", drawn) : drawn;
  };
  const formatted = el("div.formatted", layout.map(draw));
  const raw = el("pre.raw", { hidden: true }, text);
  const onclick = ({ target }) => {
    [formatted.hidden, raw.hidden] = [raw.hidden, formatted.hidden];
    target.textContent = raw.hidden ? "Show raw text" : "Show formatted";
  };
  return el("div.prose", formatted, raw, el("button.as-written", { type: "button", onclick }, "Show raw text"));
}
