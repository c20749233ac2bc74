// The address holds the whole view, so any view can be linked to: #view=timeline&node=n7.

/** @returns {Route} */
export function currentRoute() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const part = (name) => given.get(name) ?? "";
  return {
    view: part("view"),
    node: part("node"),
    group: part("group"),
    find: part("find"),
    look: part("look"),
    roll: part("roll"),
  };
}

/** @param {Partial<Route>} changes */
export function addressWith(changes) {
  const parts = Object.entries({ ...currentRoute(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}
