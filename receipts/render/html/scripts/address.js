// The address holds the filters and the open case, as in `#cases?status=wrong&case=c7`.
// The grid and the case view are drawn from it alone, so links, Back and Forward all agree.

const CASES = "#cases?";

function readAddress() {
  const query = location.hash.startsWith(CASES) ? location.hash.slice(CASES.length) : "";
  return Object.fromEntries(new URLSearchParams(query));
}

/** Returns the present address with these changes. An empty value removes its key. */
function addressWith(changes) {
  const kept = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value);
  return CASES + new URLSearchParams(kept);
}

function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
