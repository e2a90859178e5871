// Each cited source, the decision and the readout on one scale of days.

const TIMINGS = { too_late: "Too late: ", undated: "Not provably earlier: " };

function timeline(detail, claims, sources) {
  const cited = new Map(claims.filter((claim) => "source" in claim).map((claim) => [claim.source, claim]));
  const events = [...cited.values()].map((claim) => ({
    date: sources[claim.source].published,
    kind: claim.timing === "before" ? "early" : "late",
    text: (TIMINGS[claim.timing] ?? "") + sourceName(claim, sources[claim.source]),
  }));
  events.push({ date: detail.decided, kind: "decision", text: "Decision" });
  if (detail.readout) events.push({ date: detail.readout, kind: "readout", text: "Readout" });
  events.sort((a, b) => (a.date?.from ?? 0) - (b.date?.from ?? 0));

  const dates = events.map((event) => event.date).filter(Boolean);
  const first = dates[0].from;
  const days = Math.max(...dates.map((date) => date.to)) - first || 1;
  const placed = (kind, date) => {
    const mark = element(`i.${kind}`);
    mark.style.setProperty("--at", `${(100 * (date.from - first)) / days}%`);
    mark.style.setProperty("--length", `${(100 * (date.to - date.from)) / days}%`);
    return mark;
  };

  return element(
    "ol.timeline",
    events.map(({ date, kind, text }) =>
      element(
        `li.${kind}`,
        element("span.when", date?.text ?? "no date"),
        element("span.what", text),
        element("span.lane", placed("after", detail.decided), date && placed("event", date)),
      ),
    ),
  );
}

function sourceName(claim, source) {
  return [claim.label, source.title || source.id].filter(Boolean).join(" · ");
}
