// One case, opened.

const grid = readData("grid");
const dialog = byId("case");
let details;

const whole = (lines) => lines.map((line) => details.lines[line]).join("\n");

/** In a large report, a block is a string of compressed JSON. */
async function readBlock(position) {
  const block = readData(`block-${position}`);
  if (typeof block !== "string") return block;
  const bytes = Uint8Array.from(atob(block), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Opens the answer of the run in `column` that has `status`, or the nearest thing to it. */
async function showCase(place, column, status) {
  details = await readBlock(Math.floor(place / grid.casesPerBlock));
  const row = grid.cases[place];
  const detail = details.cases[place % grid.casesPerBlock];
  const choices = detail.answers.flatMap((answers, run) =>
    answers.map((answer) => ({
      answer,
      run,
      name: grid.runs[run] + (answers.length > 1 ? `, repeat ${answer.repeat}` : ""),
    })),
  );
  const view = element("div");
  const buttons = choices.map((choice) =>
    button("", () => choose(choice), element("bdi", choice.name), badge(choice.answer.status)),
  );

  function choose(chosen) {
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", choices[index] === chosen));
    view.replaceChildren(answerView(chosen.answer, detail));
    dialog.dataset.column = chosen.run;
  }

  const ofRun = choices.filter((choice) => choice.run === column);
  choose(ofRun.find((choice) => choice.answer.status === status) ?? ofRun[0] ?? choices[0]);
  const title = Object.assign(element("h2", row.question), { id: "case-title", dir: "auto" });
  const outcome = row.truth === null ? "not yet known" : row.truth;
  byId("case-body").replaceChildren(
    element("p.quiet", [row.id, row.split, ...row.tags].filter(Boolean).join(" · ")),
    title,
    element("p", "Outcome: ", element("b", outcome)),
    element("div.answers", buttons),
    view,
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function answerView(answer, detail) {
  const part = (title, ...children) =>
    children.flat().some(Boolean) && element("section", element("h3", title), ...children);
  const receipts = answer.claims.map((claim, position) => {
    const source = details.sources[claim.source];
    return receipt(claim, position, source, source && whole(source.text));
  });
  return element(
    "div",
    part("Answer", verdictLine(answer), answer.argument && element("p", answer.argument), reasonsOf(answer)),
    part("Timeline", timeline(detail, answer.claims, details.sources)),
    part("Receipts", receipts),
    part("Mechanism", mechanismLines(answer, detail.mechanism)),
    part("The reader’s view", answer.reading && element("p", readersView(answer.reading))),
    part(
      "Prompt and reply",
      answer.calls.length ? answer.calls.map(exchange) : element("p.quiet", noExchange(answer)),
    ),
  );
}

function verdictLine({ verdict, probability }) {
  if (verdict === undefined) return element("p", "There is no answer.");
  if (verdict === "not_yet_knowable") return element("p", element("b", "Not yet knowable"));
  return element("p", element("b", verdict), probability !== null && `, with probability ${probability}`);
}

function reasonsOf({ reasons, status, argumentOverruled }) {
  const ruling = argumentOverruled
    ? [`A person overruled the check of the argument, which gave “${argumentOverruled}”.`]
    : [];
  const all = [...(status === "abstained" ? [] : reasons), ...ruling];
  return (
    all.length > 0 &&
    element(
      "ul.caveats",
      all.map((reason) => element("li", reason)),
    )
  );
}

function mechanismLines({ mechanism, summaryMatches }, recorded) {
  const line = (lead, levers, summary) =>
    element("p", element("span.quiet", `${lead} `), element("b", levers), summary && `. ${summary}`);
  return [
    mechanism && line("The model:", mechanism.lever, mechanism.summary),
    recorded &&
      line(
        `On record${recorded.certainty ? ` (${recorded.certainty})` : ""}:`,
        recorded.levers.join(", "),
        recorded.summary,
      ),
    summaryMatches !== null &&
      element("p.quiet", `The judge found that the summaries ${summaryMatches ? "match" : "differ"}.`),
  ];
}

function readersView(reading) {
  if (reading.error !== null) return `The reader could not be asked: ${reading.error}`;
  const views = `From the quotes that held, it said ${reading.verdict ?? "nothing"}. From the question alone, ${reading.control_verdict ?? "it could not tell"}.`;
  if (reading.void) return `${views} It knew the outcome without the quotes, so its view is void.`;
  return `${views} It ${reading.agrees ? "agrees" : "does not agree"} with the answer.`;
}

function exchange(call, position, calls) {
  const which = calls.length > 1 ? ` (call ${position + 1} of ${calls.length})` : "";
  const block = (title, text) => element("div", element("h4", title), element("pre", text));
  return element(
    "div",
    element(
      "details",
      element("summary", `The exact prompt${which}`),
      call.messages.map(({ role, text }) => block(role, whole(text))),
    ),
    element(
      "details",
      element("summary", `The exact reply${which}`),
      call.reasoning && block("reasoning", call.reasoning),
      block(`finish reason: ${call.finish}`, call.reply),
    ),
  );
}

function noExchange({ imported }) {
  return imported
    ? "This answer was made elsewhere, so its prompt and raw reply are not on record."
    : "No reply arrived.";
}
