// The view of one case: each run's answer, its receipts, and its prompt and reply.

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

/** Opens a case at the answer of one run. Of its repeats, that in the address or one with `status` is shown. */
async function showCase(row, runId, status) {
  const address = location.hash;
  const block = await readBlock(Math.floor(row.place / grid.casesPerBlock));
  if (address !== location.hash) return;
  details = block;
  const detail = details.cases[row.place % grid.casesPerBlock];
  const choices = detail.answers.flatMap((answers, column) =>
    answers.map((answer) => ({ answer, column, run: grid.runs[column], repeated: answers.length > 1 })),
  );
  const view = element("div");
  const buttons = choices.map((choice) => {
    const { answer, run, repeated } = choice;
    const name = element("bdi", run.name, repeated && `, repeat ${answer.repeat}`);
    const chosen = () => {
      history.replaceState(null, "", addressWith({ answer: run.id, repeat: answer.repeat }));
      choose(choice);
    };
    return button("", chosen, name, badge(answer.status));
  });

  function choose(chosen) {
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", choices[index] === chosen));
    view.replaceChildren(answerView(chosen.answer, detail.signs[chosen.column], detail));
  }

  const ofRun = choices.filter(({ run }) => run.id === runId);
  choose(
    ofRun.find(({ answer }) => String(answer.repeat) === readAddress().repeat) ??
      ofRun.find(({ answer }) => answer.status === status) ??
      ofRun[0] ??
      choices[0],
  );
  byId("case-body").replaceChildren(
    element("p.quiet", [row.id, row.split, ...row.tags].filter(Boolean).join(" · ")),
    Object.assign(element("h2", row.question), { id: "case-title", dir: "auto" }),
    element("p", "Outcome: ", element("b", row.truth ?? "not yet known")),
    element("div.answers", buttons),
    view,
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function answerView(answer, signs, detail) {
  const part = (title, ...children) =>
    children.flat().some(Boolean) && element("section", element("h3", title), ...children);
  const receipts = answer.claims.map((claim, position) => {
    const source = details.sources[claim.source];
    return receipt(claim, position, source, source && whole(source.text));
  });
  const findings = answer.findings.map((text) => element("li", text));
  return element(
    "div",
    part("Answer", verdictLine(answer), answer.argument && element("p", answer.argument)),
    part("What the checks found", findings.length > 0 && element("ul.caveats", findings)),
    part("Leaks and signs of memory", signs.map(({ kind, text }) => element("p", badge(kind), " ", text))),
    part("Receipts", receipts),
    part("Timeline", timeline(detail, answer.claims, details.sources)),
    part("Mechanism", mechanismLines(answer, detail.mechanism)),
    part("Prompt and reply", answer.calls.map(exchange), answer.noReply && element("p.quiet", answer.noReply)),
  );
}

function verdictLine({ verdict, probability }) {
  if (verdict === undefined) return element("p", "There is no answer.");
  if (verdict === "not_yet_knowable") return element("p", element("b", "Not yet knowable"));
  return element("p", element("b", verdict), probability && `, ${probability} sure`);
}

function mechanismLines({ mechanism, summaryMatches }, recorded) {
  const line = (lead, levers, summary) =>
    element("p", element("span.quiet", `${lead} `), element("b", levers), summary && `. ${summary}`);
  return [
    mechanism && line("The model:", spoken(mechanism.lever), mechanism.summary),
    recorded &&
      line(
        `On record${recorded.certainty ? ` (${recorded.certainty})` : ""}:`,
        recorded.levers.map(spoken).join(", "),
        recorded.summary,
      ),
    summaryMatches !== null &&
      element("p.quiet", `The judge found that the summaries ${summaryMatches ? "match" : "differ"}.`),
  ];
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
    "reply" in call &&
      element(
        "details",
        element("summary", `The exact reply${which}`),
        call.reasoning && block("reasoning", call.reasoning),
        block(`finish reason: ${call.finish}`, call.reply),
      ),
  );
}
