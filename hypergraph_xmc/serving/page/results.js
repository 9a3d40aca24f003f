/** The list of labels to tick, and the text with their evidence marked. */

import { byId, element } from "./dom.js";

/** @typedef {{kind: string, evidence: string, weight: number}} Reason */
/** @typedef {{threshold: number | null, best: number | null, probabilities: boolean}} Rule */
/**
 * A suggestion, or a label that the user added, which has no score.
 * @typedef {{uri: string, label: string, score?: number, threshold?: number | null,
 *   selected?: boolean, reasons?: Reason[], marks?: number[][]}} Subject
 */

/** @type {Record<string, string>} */
const KINDS = {
  term: "Words",
  name: "Named as",
  related: "Related labels",
  record: "Similar records",
  passage: "Passage",
};

/** @param {Rule} rule */
export function ruleInWords({ threshold, best, probabilities }) {
  const scores = probabilities ? "Scores are probabilities." : "Scores only order the labels.";
  if (threshold !== null) {
    return `${scores} A label starts ticked if it reaches the threshold, ${threshold.toFixed(2)}.`;
  }
  if (best === null) return `${scores} A label starts ticked if it reaches its own threshold.`;
  const which = best === 1 ? "best label starts" : `best ${best} labels start`;
  return `${scores} The ${which} ticked, as a training text had that many on average.`;
}

/** @param {Reason[]} reasons */
function reasonList(reasons) {
  const rows = [...new Set(reasons.map((reason) => reason.kind))].flatMap((kind) => {
    const evidence = reasons
      .filter((reason) => reason.kind === kind)
      .map((reason) =>
        Object.assign(element("span", "", reason.evidence), {
          title: `Weight ${reason.weight.toPrecision(2)}`,
          dir: "auto",
        }),
      );
    return [element("dt", "", KINDS[kind] ?? kind), element("dd", "", ...evidence)];
  });
  return element("dl", "", ...rows);
}

/**
 * @param {Subject} subject
 * @param {boolean} checked
 * @param {boolean} showsThreshold
 */
export function subjectItem(subject, checked, showsThreshold) {
  const { uri, label, score, threshold, reasons } = subject;
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked });
  const name = element("label", "", box, element("h2", "", element("bdi", "", label)));
  const own = showsThreshold && threshold != null ? ` (needs ${threshold.toFixed(2)})` : "";
  const figure = element("span", "score", score === undefined ? "added" : score.toFixed(3) + own);
  const item = element("li", "", element("div", "heading", name, figure));
  if (uri !== label) item.append(element("div", "id", uri));
  if (reasons?.length) item.append(reasonList(reasons));
  return item;
}

/**
 * Show a text with the evidence for some labels marked.
 * @param {string[]} characters The text's code points, which the marks count.
 * @param {Subject[]} subjects
 */
export function markEvidence(characters, subjects) {
  const spans = subjects.flatMap(({ marks }) => marks ?? []).sort(([a], [b]) => a - b);
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const [start, end] of spans) {
    if (end <= done) continue;
    const from = Math.max(start, done);
    parts.append(characters.slice(done, from).join(""));
    parts.append(element("mark", "", characters.slice(from, end).join("")));
    done = end;
  }
  parts.append(characters.slice(done).join(""));
  const box = byId("marked");
  box.replaceChildren(parts);
  const first = box.querySelector("mark");
  if (first) box.scrollTop = first.offsetTop - box.clientHeight / 3;
}
