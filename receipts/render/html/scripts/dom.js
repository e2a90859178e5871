// The scripts of this folder are joined into one module. Text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);
const readData = (name) => JSON.parse(byId(`data-${name}`).textContent);
const number = (count) => count.toLocaleString("en");

/** `element("p.quiet", "text")`. A child can also be an element, a list, or nothing. */
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  for (const child of children.flat(2)) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

/** Spells out escape codes and direction overrides, which would hide or reorder the text around them. */
function visible(text) {
  const unseen = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
  return text.replace(unseen, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function button(classes, action, ...children) {
  const made = element(`button${classes}`, ...children);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

const TONES = {
  good: { sign: "✓", statuses: ["proven", "ok"] },
  weak: { sign: "!", statuses: ["undefended", "unsupported"] },
  bad: {
    sign: "✕",
    statuses: ["wrong", "unknown_source", "too_late", "undated", "misquoted", "hindsight", "contradicted"],
  },
  unknown: { sign: "?", statuses: ["error", "unchecked", "pending"] },
  leak: { sign: "▲", statuses: ["leak"] },
  memory: { sign: "◆", statuses: ["memory"] },
};

const spoken = (status) => ({ ok: "holds" })[status] ?? status.replaceAll("_", " ");

/** Returns a status as a sign, a word and a colour. */
function badge(status, count) {
  const tone = Object.keys(TONES).find((name) => TONES[name].statuses.includes(status)) ?? "plain";
  const sign = element("span.sign", TONES[tone]?.sign ?? "–");
  sign.setAttribute("aria-hidden", "true");
  return element(`span.status.${tone}`, sign, count && `${count} `, element("span.word", spoken(status)));
}

// Paper cannot be unfolded, so what is folded is opened for printing. A prompt is printed only if it is open.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("main > section details:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
