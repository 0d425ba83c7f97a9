// The form's answers as a whole: reading them, putting them back, undo, and what one answer does to another.

const OWN_FIELDS = ["csrfmiddlewaretoken", "stage"];
let past = [];
let present = [];

export const answerForm = () => document.getElementById("answers");
export const isTick = (field) => field.type === "radio" || field.type === "checkbox";
export const isFilled = (field) => (isTick(field) ? field.checked : field.value.trim() !== "");
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function fieldsIn(element) {
  return [...element.querySelectorAll("[name]")].filter((field) => !OWN_FIELDS.includes(field.name));
}

/** The answers as [name, value] pairs. */
export function entries(element = answerForm()) {
  const filled = fieldsIn(element).filter((field) => !field.disabled && isFilled(field));
  return filled.map((field) => [field.name, field.value]);
}

/** Makes the form hold just these pairs, and returns the first field that had to change. */
export function fill(pairs) {
  const fields = fieldsIn(answerForm());
  const ticks = (field, [name, value]) => isTick(field) && field.name === name && field.value === value;
  const typed = new Map(pairs.filter((pair) => !fields.some((field) => ticks(field, pair))));
  let first = null;
  for (const field of fields) {
    const property = isTick(field) ? "checked" : "value";
    const wanted = isTick(field) ? pairs.some((pair) => ticks(field, pair)) : (typed.get(field.name) ?? "");
    if (field[property] === wanted) continue;
    if (!field.disabled) first ??= field;
    field[property] = wanted;
  }
  refresh();
  return first;
}

export function forgetChanges() {
  [past, present] = [[], entries()];
  offerUndo();
}

/** For a script that has set fields itself. */
export function changed(field) {
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Takes back the last change, and returns a field that it touched. */
export function undo() {
  remember();
  if (!past.length) return null;
  present = past.pop();
  const field = fill(present);
  answerForm().dispatchEvent(new Event("input", { bubbles: true }));
  offerUndo();
  return field;
}

function remember() {
  if (!same(present, entries())) past.push(present);
  present = entries();
  offerUndo();
}

function offerUndo() {
  answerForm().querySelector("[data-undo]").setAttribute("aria-disabled", past.length === 0);
}

function empty(field) {
  if (isTick(field)) field.checked = false;
  else field.value = "";
}

/** Shows what depends on an answer, in order, since a hidden answer meets no condition. Then tells the widgets. */
export function refresh() {
  const form = answerForm();
  for (const part of form.querySelectorAll("[data-if]")) {
    const given = new Map(entries()).get(part.dataset.if)?.trim().toLowerCase();
    const met = JSON.parse(part.dataset.is).some(
      (code) => code.toLowerCase() === given || Number(code) === Number(given?.replace(",", ".")),
    );
    // The server has the last word: a question that it wants answered is never out of sight.
    part.hidden = !met && !(part.matches(".invalid") && part.dataset.settled === undefined);
    if (met) part.dataset.settled = "";
    for (const field of fieldsIn(part)) field.disabled = Boolean(field.closest("[hidden]"));
  }
  form.dispatchEvent(new Event("refreshed", { bubbles: true }));
}

document.addEventListener("input", ({ target }) => {
  if (!target.closest("#answers")) return;
  if (target.name && isFilled(target)) {
    // "None of these" and N/A rule out the other fields of their name, and the other way round.
    const rivals = fieldsIn(target.form).filter((field) => field.name === target.name && field !== target);
    rivals.filter((field) => "exclusive" in target.dataset || "exclusive" in field.dataset).forEach(empty);
  }
  refresh();
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("#answers")) remember();
});

document.addEventListener("click", ({ target }) => {
  const question = target.closest("[data-clear]")?.closest(".question");
  if (!question) return;
  fieldsIn(question).forEach(empty);
  changed(question);
});
