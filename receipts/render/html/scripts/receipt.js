// A claim beside its source, with the quote marked.

const CONTEXT = 450;

function receipt(claim, position, source, text) {
  return element(
    "div.receipt",
    element(
      "div",
      element("p.quiet", `Claim ${position + 1} · favours `, element("bdi", claim.favours)),
      element("p.claim", claim.text),
      element("p.reason", badge(claim.status), " ", claim.reason),
      claim.remarks.map((remark) => element("p.quiet", remark)),
      claim.quote && element("blockquote", element("span.quiet", "Quoted as: "), claim.quote),
    ),
    source
      ? sourceCard(claim, source, text)
      : element(
          "div.source",
          element("p.quiet", claim.cites ? `No source to show for “${claim.cites}”.` : "No source is cited."),
        ),
  );
}

function sourceCard(claim, source, text) {
  const facts = [
    source.published?.text ?? "no date",
    claim.page,
    source.id,
    source.digest && "a digest, not the source’s own words",
  ];
  // Spans count code points, and a string's own indices count halves of them.
  const characters = Array.from(text);
  const start = Math.max(0, (claim.spans[0]?.[0] ?? 0) - CONTEXT);
  const end = Math.min(characters.length, (claim.spans.at(-1)?.[1] ?? CONTEXT) + CONTEXT);
  const passage = element("p.passage", marked(characters, claim.spans, start, end));
  passage.dir = "auto";
  const showWhole = (event) => {
    passage.replaceChildren(
      ...element("p", marked(characters, claim.spans, 0, characters.length)).childNodes,
    );
    passage.tabIndex = -1;
    passage.focus({ preventScroll: true });
    event.target.remove();
  };
  return element(
    "div.source",
    element("p", element("b", sourceName(claim, source))),
    element("p.quiet", facts.filter(Boolean).join(" · "), sourceLink(source.url)),
    passage,
    end - start < characters.length && button("", showWhole, "Show the whole source"),
  );
}

function marked(characters, spans, start, end) {
  const between = (from, to) => characters.slice(from, to).join("");
  const parts = [start > 0 && "… "];
  let done = start;
  for (const [from, to] of spans) {
    parts.push(between(done, from), element("mark", between(from, to)));
    done = to;
  }
  return [...parts, between(done, end), end < characters.length && " …"];
}

function sourceLink(url) {
  if (!/^https?:\/\//i.test(url ?? "")) return null;
  const link = Object.assign(element("a", "original"), {
    href: url,
    target: "_blank",
    rel: "noopener noreferrer",
  });
  return element("span", " · ", link);
}
