// Text reaches the page only through element(), which never parses it as markup.

/**
 * @param {string} tag
 * @param {Record<string, string | false>} attributes
 * @param {...Child} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) made.setAttribute(name, value);
  }
  made.append(...present(children));
  return made;
}

/** @param {Child[]} children */
function present(children) {
  return children.flatMap((child) => (child ? [child] : []));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {WeakMap<HTMLElement, string>} */
const shown = new WeakMap();

/** @param {Element | null} control */
function keyOf(control) {
  return control?.getAttribute("data-key") ?? control?.getAttribute("href");
}

/**
 * Fills a part of the page anew only if its data has changed, and keeps the focus and what is unfolded.
 * @param {HTMLElement} part
 * @param {unknown} data
 * @param {() => Child[]} make
 */
export function update(part, data, make) {
  const signature = JSON.stringify(data) ?? "";
  if (shown.get(part) === signature) return;
  shown.set(part, signature);
  const focused = part.contains(document.activeElement) && keyOf(document.activeElement);
  const unfolded = part.querySelector("details")?.open ?? false;
  part.replaceChildren(...present(make()));
  part.querySelector("details")?.toggleAttribute("open", unfolded);
  if (!focused) return;
  const controls = /** @type {HTMLElement[]} */ ([...part.querySelectorAll("a, button, summary")]);
  controls.find((control) => keyOf(control) === focused)?.focus({ preventScroll: true });
}
