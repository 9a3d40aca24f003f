/** @typedef {{kind: string, evidence: string, weight: number}} Reason */

/** @type {Record<string, string>} */
const KINDS = {
  term: "Words",
  name: "Named as",
  related: "Related labels",
  record: "Similar records",
  passage: "Passage",
};

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const project = /** @type {HTMLSelectElement} */ (byId("project"));
const language = /** @type {HTMLSelectElement} */ (byId("language"));
const status = byId("status");
const results = byId("results");

/** @type {{name: string, project_id: string, vocab: {languages: string[]}, vocab_language: string}[]} */
let projects = [];

/** @type {AbortController | null} */
let latest = null;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text nodes, so nothing from a model or a user is read as markup.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {string} message */
function tell(message, failed = false) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response.json();
  if (response.status === 413) throw new Error("The text is too long for this server.");
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered with status ${response.status}.`);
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

/** @param {{uri: string, label: string, score: number, selected: boolean, reasons: Reason[]}} result */
function suggestion({ uri, label, score, selected, reasons }) {
  const heading = element("div", "heading", element("h2", "", element("bdi", "", label)));
  if (selected) heading.append(element("span", "selected", "above threshold"));
  heading.append(element("span", "score", score.toFixed(3)));
  const item = element("li", "", heading);
  if (uri !== label) item.append(element("div", "id", uri));
  if (reasons.length) item.append(reasonList(reasons));
  return item;
}

function showLanguages() {
  const { vocab, vocab_language: usual } = projects[project.selectedIndex];
  language.replaceChildren(
    ...vocab.languages.map((code) => new Option(code, code, false, code === usual)),
  );
  byId("languages").hidden = vocab.languages.length < 2;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  // A slow response must not overwrite the response to a later request.
  latest?.abort();
  latest = new AbortController();
  const { signal } = latest;
  tell("Working…");
  try {
    const body = new URLSearchParams(/** @type {string[][]} */ ([...new FormData(form)]));
    const answer = await ask(`explain/${encodeURIComponent(project.value)}`, {
      method: "POST",
      body,
      signal,
    });
    const count = answer.results.length;
    results.replaceChildren(...answer.results.map(suggestion));
    tell(`${count || "No"} suggestion${count === 1 ? "" : "s"} from ${project.value}.`);
  } catch (error) {
    if (signal.aborted) return;
    results.replaceChildren();
    tell(/** @type {Error} */ (error).message, true);
  }
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
});
project.addEventListener("change", showLanguages);

try {
  ({ projects } = await ask("v1/projects"));
  project.append(...projects.map(({ name, project_id: id }) => new Option(name, id)));
  showLanguages();
  button.disabled = false;
} catch (error) {
  tell(/** @type {Error} */ (error).message, true);
}
