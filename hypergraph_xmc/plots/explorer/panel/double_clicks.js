// A click can replace a list. The second click of a double click must not choose from the new one.

const SLACK = 5;

export function guardDoubleClicks() {
  /** @type {{button: Element | null, x: number, y: number} | null} */
  let first = null;
  const guard = (/** @type {MouseEvent} */ event) => {
    const { target, detail, clientX: x, clientY: y } = event;
    const button = target instanceof Element ? target.closest("button") : null;
    if (!first || detail < 2 || Math.hypot(x - first.x, y - first.y) > SLACK) {
      first = { button, x, y };
    } else if (button !== first.button) {
      event.stopPropagation();
    }
  };
  document.addEventListener("click", guard, { capture: true });
}
