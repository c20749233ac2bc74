/** @type {Map<string, Loaded<unknown> & {tag?: string}>} */
const documents = new Map();
const MOST_KEPT = 20;

/**
 * Returns whether the document was ready. Throws if drainoctl cannot be reached.
 * @param {string} name
 */
export async function load(name) {
  const known = documents.get(name) ?? {};
  const reply = await fetch(`api/${name.split("/").map(encodeURIComponent).join("/")}`, {
    headers: known.tag ? { "If-None-Match": known.tag } : {},
    signal: AbortSignal.timeout(10_000),
  });
  let fresh = known;
  if (reply.status === 200) fresh = { data: await reply.json(), tag: reply.headers.get("ETag") ?? "" };
  if (reply.status >= 400) fresh = { error: await reply.text() };
  documents.delete(name);
  documents.set(name, fresh);
  for (const old of [...documents.keys()].slice(0, -MOST_KEPT)) documents.delete(old);
  return reply.status !== 202;
}

/**
 * @template T
 * @param {string} name
 * @returns {Loaded<T>}
 */
export function loaded(name) {
  return /** @type {Loaded<T>} */ (documents.get(name) ?? {});
}
