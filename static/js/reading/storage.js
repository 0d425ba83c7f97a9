// This browser's storage, which may be full or switched off. It never holds an item's text.

const PREFIX = "secondread:";

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

/** Returns whether it worked. Null removes. */
export function store(name, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** The [name, value] pairs whose names begin so, oldest first. */
export function recallAll(start) {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start));
    const pairs = keys.map((key) => key.slice(PREFIX.length)).map((name) => [name, recall(name)]);
    return pairs.filter(([, value]) => value).sort(([, one], [, other]) => one.until - other.until);
  } catch {
    return [];
  }
}

/** Removes the values whose `until` has passed. */
export function prune() {
  for (const [name, value] of recallAll("")) if (value.until < Date.now()) store(name, null);
}
