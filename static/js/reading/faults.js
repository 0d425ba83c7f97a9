// The faults that the server found go from the page as they are mended.

import { answerForm, entries, fieldsIn, same } from "./fields.js";
import { isAnswered } from "./steps.js";

let faulty = [];

export function begin() {
  faulty = [...document.querySelectorAll(".question.invalid")].map((question) => ({
    question,
    refused: entries(question),
    line: [...document.querySelectorAll("#problems li")].find((line) => line.dataset.about === question.id),
  }));
}

function unmarkedIn(marker) {
  const numbers = fieldsIn(marker).flatMap((field, index) => (field.value ? [] : [index + 1]));
  if (numbers.length === 1) return `sentence ${numbers[0]} is not marked.`;
  return `sentences ${numbers.join(", ")} are not marked.`;
}

document.addEventListener("refreshed", () => {
  if (!faulty.length || !answerForm()?.contains(faulty[0].question)) return;
  for (const { question, refused, line } of faulty) {
    const edited = !same(entries(question), refused);
    const mended = question.hidden || (edited && [...question.querySelectorAll("[data-step]")].every(isAnswered));
    const fault = question.querySelector(".fault");
    const marker = question.querySelector("[data-marker]");
    if (marker && edited && !mended) {
      line.querySelector("span").textContent = unmarkedIn(marker);
      fault.textContent = unmarkedIn(marker).replace("s", "S");
    }
    question.classList.toggle("mended", mended);
    fault.hidden = line.hidden = mended;
    for (const field of question.querySelectorAll("[aria-invalid]")) field.ariaInvalid = String(!mended);
  }
  const problems = document.getElementById("problems");
  problems.hidden = !problems.querySelector("li:not([hidden])");
});
