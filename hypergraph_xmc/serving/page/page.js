/** The page's state: the projects, the latest suggestions, and what the user has ticked. */

import { ask, latestOnly } from "./asking.js";
import { byId, copy, element } from "./dom.js";
import { markEvidence, ruleInWords, subjectItem } from "./results.js";
import { offerSearch } from "./search.js";

/** @typedef {import("./results.js").Subject} Subject */
/**
 * @typedef {{project_id: string, vocab: {languages: string[]}, vocab_language: string,
 *   modification_time: string}} Project
 */

const BETWEEN_LOOKS = 3000;

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const button = /** @type {HTMLButtonElement} */ (byId("suggest"));
const saving = /** @type {HTMLButtonElement} */ (byId("save"));
const text = /** @type {HTMLTextAreaElement} */ (byId("text"));
const project = /** @type {HTMLSelectElement} */ (byId("project"));
const language = /** @type {HTMLSelectElement} */ (byId("language"));
const limit = /** @type {HTMLInputElement} */ (byId("limit"));
const nextRequest = latestOnly();

/** @type {Project[]} */
let projects = [];
/** @type {string[]} */
let staleProjects = [];
/** The text on show, with its labels. `choices` holds the user's own ticks, by id. */
let work = newWork();
/** @type {Subject | null} */
let pointed = null;

function newWork() {
  return {
    text: text.value,
    project: project.value,
    characters: [...text.value],
    asked: "",
    subjects: /** @type {Subject[]} */ ([]),
    choices: /** @type {Map<string, boolean>} */ (new Map()),
    showsThresholds: false,
    saved: "",
  };
}

const current = () => projects.find(({ project_id: id }) => id === project.value);
const question = () => [language.value, limit.value, current()?.modification_time].join("|");
const isSameText = () => work.text === text.value && work.project === project.value;
/** @param {Subject} subject */
const isTicked = ({ uri, selected }) => work.choices.get(uri) ?? Boolean(selected);
const ticked = () => work.subjects.filter(isTicked);
const tickedIds = () => ticked().map(({ uri }) => uri);

/** @param {string} message */
function tell(message, failed = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("failed", failed);
}

/** @param {unknown} error */
const complain = (error) => tell(error instanceof Error ? error.message : String(error), true);

/** Fade what no longer answers the form, and allow only what makes sense. */
function refresh() {
  const isOutdated = !isSameText() || work.asked !== question();
  for (const id of ["labels", "evidence"]) {
    byId(id).hidden = !work.asked;
    byId(id).classList.toggle("outdated", isOutdated);
  }
  byId("outdated").hidden = !(work.asked && isOutdated);
  byId("stale").hidden = !staleProjects.includes(project.value);
  saving.disabled = !(isSameText() && ticked().length) || work.saved === tickedIds().join("\n");
}

/** @param {Subject | null} subject */
function pointAt(subject) {
  if (subject === pointed) return;
  pointed = subject;
  markEvidence(work.characters, subject ? [subject] : ticked());
}

function showSubjects() {
  const items = work.subjects.map((subject) => {
    const item = subjectItem(subject, isTicked(subject), work.showsThresholds);
    item.addEventListener("change", ({ target }) => {
      work.choices.set(subject.uri, /** @type {HTMLInputElement} */ (target).checked);
      refresh();
    });
    // Scrolling also makes the pointer enter and leave items, so only its movement counts.
    for (const kind of ["pointermove", "focusin"]) {
      item.addEventListener(kind, () => pointAt(subject));
    }
    return item;
  });
  byId("results").replaceChildren(...items);
  pointed = null;
  markEvidence(work.characters, ticked());
  refresh();
}

function showLanguages() {
  const { vocab, vocab_language: usual } = /** @type {Project} */ (current());
  const chosen = vocab.languages.includes(language.value) ? language.value : usual;
  language.replaceChildren(
    ...vocab.languages.map((code) => new Option(code, code, false, code === chosen)),
  );
  byId("languages").hidden = vocab.languages.length < 2;
}

async function suggest() {
  const signal = nextRequest();
  const [next, asked] = [isSameText() ? work : newWork(), question()];
  const fields = { text: next.text, language: language.value, limit: limit.value };
  const options = { method: "POST", body: new URLSearchParams(fields), signal };
  tell("Working…");
  try {
    /** @type {{results: Subject[], rule: import("./results.js").Rule, warnings: string[]}} */
    const answer = await ask(`explain/${encodeURIComponent(next.project)}`, options);
    const { results, rule, warnings } = answer;
    const listed = new Set(results.map(({ uri }) => uri));
    const kept = next.subjects.filter(({ uri }) => next.choices.get(uri) && !listed.has(uri));
    const showsThresholds = rule.threshold === null;
    work = Object.assign(next, { asked, showsThresholds, subjects: [...results, ...kept] });
    byId("rule").textContent = ruleInWords(rule);
    byId("warnings").replaceChildren(...warnings.map((words) => element("p", "warning", words)));
    const count = `${results.length || "No"} suggestion${results.length === 1 ? "" : "s"}`;
    const isEmpty = !results.some(({ selected }) => selected);
    tell(`${count} from ${work.project}.${isEmpty ? " No label reaches the threshold." : ""}`);
  } catch (error) {
    if (signal.aborted) return;
    if (!isSameText()) work = newWork();
    complain(error);
  }
  showSubjects();
}

async function save() {
  const [saved, subjects] = [work, ticked().map(({ uri, label }) => ({ uri, label }))];
  saved.saved = tickedIds().join("\n");
  refresh();
  try {
    await ask(`v1/projects/${encodeURIComponent(saved.project)}/learn`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify([{ text: saved.text, subjects }]),
    });
    tell(`Saved the text with ${subjects.length} label${subjects.length === 1 ? "" : "s"}.`);
  } catch (error) {
    saved.saved = "";
    complain(error);
  }
  refresh();
}

/** Follow the server, whose models may be replaced at any time. */
async function follow() {
  try {
    const [listing, health] = await Promise.all([ask("v1/projects"), ask("health")]);
    if (JSON.stringify(listing.projects) !== JSON.stringify(projects)) {
      projects = listing.projects;
      const ids = projects.map(({ project_id: id }) => id);
      project.replaceChildren(...ids.map((id) => new Option(id, id, false, id === project.value)));
      showLanguages();
    }
    staleProjects = health.stale;
    saving.hidden = !health.feedback;
    button.disabled = false;
    byId("offline").hidden = true;
  } catch {
    byId("offline").hidden = false;
  }
  refresh();
  setTimeout(follow, BETWEEN_LOOKS);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  suggest();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
});
form.addEventListener("input", refresh);
project.addEventListener("change", showLanguages);
byId("results").addEventListener("focusout", () => pointAt(null));
byId("results").addEventListener("pointerleave", () => {
  const items = [...byId("results").children];
  pointAt(work.subjects[items.findIndex((item) => item.matches(":focus-within"))] ?? null);
});
saving.addEventListener("click", save);
for (const [id, field] of /** @type {const} */ ([
  ["names", "label"],
  ["ids", "uri"],
])) {
  byId(`copy-${id}`).addEventListener("click", () => {
    const lines = ticked().map((subject) => subject[field]);
    const isDone = copy(lines.join("\n"));
    tell(isDone ? `Copied the ticked ${id}: ${lines.length}.` : "Copying is not allowed.", !isDone);
  });
}
offerSearch(
  (query) => {
    const options = new URLSearchParams({ query, language: language.value });
    return `labels/${encodeURIComponent(work.project)}?${options}`;
  },
  (subject) => {
    if (!work.subjects.some(({ uri }) => uri === subject.uri)) work.subjects.unshift(subject);
    work.choices.set(subject.uri, true);
    showSubjects();
  },
  complain,
);
follow();
