// One workflow run, to look at: the report of `hwcode runs report`, with its graph and documents.

import { follow } from "./api.js";
import { $, announce, copyButton, h, icon, redraw, setTitle, welcome, when } from "./dom.js";
import { drawGraph } from "./graph.js";
import { code, prose, scrolling } from "./prose.js";

const RECEIPT = /(^|\/)verification\.md$/;

export const badge = (status) => h("span", { class: `badge ${status}` }, status);

export function showNoRuns(about) {
  const how = h("p", {}, "Start one in ", h("code", {}, about.project), ", and follow it here.");
  $("view").replaceChildren(welcome("No runs yet", how, code('hwcode run sdd "What you want built"', "sh")));
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const nothing = (text) => h("p", { class: "notice" }, text);
const fold = (key, isOpen, summary, ...content) =>
  h("details", { class: "fold", "data-key": key, open: isOpen && "" }, h("summary", {}, summary), content);

function table(heading, rows) {
  const row = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
  return h("div", { class: "prose" }, scrolling(h("table", {}, row("th", heading), rows.map((cells) => row("td", cells)))));
}

/** Working time, steps, tokens and cost of some phases together. */
function totals(phases) {
  const seconds = sum(phases.map((phase) => phase.seconds));
  const tokens = sum(phases.flatMap((phase) => Object.values(phase.usage)).map((usage) => usage.input + usage.output));
  const isPriced = tokens > 0 && phases.every((phase) => phase.cost != null);
  const dollars = sum(phases.map((phase) => phase.cost));
  return [
    seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`,
    sum(phases.map((phase) => phase.steps)).toLocaleString(),
    tokens.toLocaleString(),
    isPriced ? `$${dollars.toFixed(dollars < 1 ? 4 : 2)}` : "–",
  ];
}
const TOTALS = ["Working time", "Steps", "Tokens", "Cost"];

function check({ check, passed, detail }, key) {
  const verdict = h("span", { class: passed ? "passed" : "failed" }, icon(passed ? "check" : "cross"));
  const line = [verdict, h("span", { class: "unseen" }, passed ? "Passed: " : "Failed: "), h("code", {}, check)];
  return detail ? fold(key, false, line, h("pre", {}, detail)) : h("p", { class: "check" }, line);
}

function timeline({ report, entered }) {
  const visit = ({ phase, item, summary, checks, notes, diff }, index) =>
    h(
      "li",
      {},
      h("h3", {}, phase, item && `, item ${item}`, entered[index] && when(entered[index])),
      summary && h("p", { class: "summary" }, summary),
      checks.map((result, number) => check(result, `check ${index} ${number}`)),
      notes.map((note) => h("p", { class: "note" }, note)),
      diff && fold(`diff ${index}`, false, [icon("file"), "Changes"], code(diff, "diff")),
    );
  return h("ol", { class: "timeline" }, report.path.map(visit));
}

const paper = ({ path, tree }, isOpen) => fold(path, isOpen, [icon("file"), path], h("div", { class: "paper" }, prose(tree)));

function documents({ documents, report }) {
  const isAtGate = ({ path }) => path in (report.run.question?.gate?.files ?? {});
  const papers = documents.filter(({ path }) => !RECEIPT.test(path));
  return papers.length ? papers.map((it) => paper(it, papers.length === 1 || isAtGate(it))) : nothing("The run has written no Markdown so far.");
}

function proof({ documents, report: { run } }) {
  const approval = ({ phase, time, digest, holds }) => [phase, when(time), h("code", {}, digest.slice(0, 12)), holds ? "yes" : "no"];
  const receipts = documents.filter(({ path }) => RECEIPT.test(path));
  return [
    receipts.length ? receipts.map((it) => paper(it, true)) : nothing("The run has written no receipt so far."),
    run.checks.length > 0 && [h("h3", {}, "Last checks"), ...run.checks.map((result, index) => check(result, `last ${index}`))],
    run.approvals.length > 0 && [h("h3", {}, "Approvals"), table(["Phase", "Time", "Digest", "Holds"], run.approvals.map(approval))],
  ].flat();
}

const cost = ({ report }) =>
  table(["Phase", ...TOTALS], Object.entries(report.phases).map(([name, phase]) => [name, ...totals([phase])]));

const TABS = { Timeline: timeline, Documents: documents, Proof: proof, Cost: cost };

const command = (line) => h("p", { class: "command" }, h("code", {}, line), copyButton(`Copy ${line}`, line));

/** All that a yes at this gate approves. */
function covered({ files, values, commands }) {
  const lines = [...Object.keys(files), ...Object.entries(values).map(([name, value]) => `${name} = ${JSON.stringify(value)}`), ...commands];
  return lines.length > 0 && fold("gate", true, "What a yes approves", h("pre", {}, lines.join("\n")));
}

function attention({ question, phase, report, warnings }) {
  return [
    question &&
      h(
        "div",
        { class: "card asking" },
        h("strong", {}, `Waiting in ${phase}`),
        h("p", {}, question.text ?? `May ${question.tool} run? It asks because ${question.reason}.`),
        ...(question.gate?.remarks ?? []).map(({ text, is_warning }) => h("pre", {}, is_warning ? `Warning: ${text}` : text)),
        question.gate && covered(question.gate),
        question.preview && h("pre", {}, question.preview.text),
        question.detail && h("pre", {}, question.detail),
        h("p", { class: "notice" }, "Answer in a terminal:"),
        question.answer_with.map(command),
      ),
    report && h("div", { class: "card bad" }, h("strong", {}, "Why it failed"), h("pre", {}, report)),
    ...warnings.map((warning) => h("p", { class: "card asking" }, warning)),
  ];
}

export function showRun(id, signal) {
  const page = h("div", { class: "run" });
  $("view").replaceChildren(page);
  let [latest, tab] = [null, "Timeline"];

  function draw() {
    const { run, path, phases } = latest.report;
    const figure = (value, index) => h("div", {}, h("dt", {}, TOTALS[index]), h("dd", {}, value));
    const choose = (name) => () => {
      tab = name;
      draw();
    };
    const chooser = (name) => h("button", { "data-key": name, "aria-pressed": `${name === tab}`, click: choose(name) }, name);
    setTitle(`${run.workflow} · ${run.id}`);
    redraw(
      page,
      h("header", {}, h("p", {}, badge(run.status), "Started ", when(run.started)), h("h2", {}, run.request || run.workflow)),
      h("dl", { class: "figures" }, totals(Object.values(phases)).map(figure)),
      attention(run),
      h(
        "div",
        { class: "panes" },
        h("figure", {}, drawGraph(latest.graph, run, path.map((visit) => visit.phase)), h("figcaption", {}, "◆ has a gate")),
        h("section", {}, h("div", { class: "tabs" }, Object.keys(TABS).map(chooser)), TABS[tab](latest)),
      ),
    );
  }

  return follow(() => `runs/${id}?seen=${latest?.version}`, 1000, signal, (news) => {
    if (!news.report) return;
    const words = ({ report: { run } }) => `The run is ${run.status}, in ${run.phase}.`;
    if (latest && words(latest) !== words(news)) announce(words(news));
    latest = news;
    draw();
  });
}
