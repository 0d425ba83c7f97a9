// Sliders, each tied to the box that holds its answer; and a minus sign for the phones whose number pad has none.

import { changed } from "./fields.js";

const RANGE = ".slider [type=range]";

document.addEventListener("refreshed", () => {
  for (const range of document.querySelectorAll(RANGE)) {
    const typed = range.nextElementSibling.value.trim().replace(",", ".");
    const set = typed !== "" && Number.isFinite(Number(typed));
    range.value = set ? typed : 50;
    range.classList.toggle("unset", !set);
    range.ariaValueText = set ? null : "Not set";
  }
});

// While capturing, so that the box is filled before anything reads the form.
document.addEventListener(
  "input",
  ({ target }) => {
    if (target.matches(RANGE)) target.nextElementSibling.value = target.value;
  },
  true,
);

document.addEventListener("click", ({ target }) => {
  if (target.matches(`${RANGE}.unset`)) changed(target); // a tap on the very middle moves nothing, yet means 50
  if (!target.matches("[data-sign]")) return;
  const box = target.parentElement.querySelector("input");
  box.value = box.value.startsWith("-") ? box.value.slice(1) : `-${box.value}`;
  box.focus();
  changed(box);
});
