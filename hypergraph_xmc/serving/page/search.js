/** The box in which a missing label is found, or a new one is named. */

import { ask, latestOnly } from "./asking.js";
import { byId, element } from "./dom.js";

/** @typedef {import("./results.js").Subject} Subject */

const box = /** @type {HTMLInputElement} */ (byId("search"));
const list = byId("found");

/**
 * @param {(query: string) => string} pathFor
 * @param {(subject: Subject) => void} add
 * @param {(message: string) => void} complain
 */
export function offerSearch(pathFor, add, complain) {
  const next = latestOnly();
  let searching = Promise.resolve();

  function clear() {
    next();
    box.value = "";
    list.replaceChildren();
  }

  /**
   * @param {Subject} subject
   * @param {string} className
   * @param {string} words
   */
  function choice(subject, className = "known", words = subject.label) {
    const button = element("button", className, element("bdi", "", words));
    if (subject.uri !== subject.label) button.append(element("span", "id", subject.uri));
    button.addEventListener("click", () => {
      clear();
      add(subject);
      box.focus();
    });
    return button;
  }

  async function search() {
    const signal = next();
    const query = box.value.trim();
    if (!query) return list.replaceChildren();
    try {
      /** @type {{results: Subject[]}} */
      const { results } = await ask(pathFor(query), { signal });
      list.replaceChildren(...results.map((subject) => choice(subject)));
      if (!results.some(({ uri, label }) => uri === query || label === query)) {
        list.append(choice({ uri: query, label: query }, "new", `Add “${query}” as a new label`));
      }
    } catch (error) {
      if (!signal.aborted) complain(/** @type {Error} */ (error).message);
    }
  }

  box.addEventListener("input", () => {
    searching = search();
  });
  box.addEventListener("keydown", async ({ key }) => {
    if (key === "Escape") clear();
    if (key !== "Enter") return;
    // Enter takes only a known label, so that a slip of the keyboard makes no new one.
    await searching;
    /** @type {HTMLElement | null} */ (list.querySelector(".known"))?.click();
  });
}
