// Making and finding elements. Strings only ever become text nodes, so no name is read as markup.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const NOTICE_MILLISECONDS = 3000;
const MILLISECONDS_PER_LETTER = 60;
let noticeTimer = 0;

/**
 * Shows a short message over the map for a while. Screen readers read it out.
 * @param {string} message
 */
export function notify(message) {
  byId("notice").textContent = message;
  clearTimeout(noticeTimer);
  const duration = NOTICE_MILLISECONDS + MILLISECONDS_PER_LETTER * message.length;
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), duration);
}
