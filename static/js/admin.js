// Small comforts for the admin's pages. Every page works without them.
"use strict";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-copy]");
  if (!button) return;
  const label = (button.dataset.label ??= button.textContent);
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.copy);
  } else {
    // A site without HTTPS has no clipboard API.
    const area = document.body.appendChild(document.createElement("textarea"));
    area.value = button.dataset.copy;
    area.select();
    document.execCommand("copy");
    area.remove();
    button.focus();
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 2000);
});

// There is always an empty row for the next option.
function addSpareRow(rows) {
  const number = rows.children.length - 1;
  const added = rows.lastElementChild.cloneNode(true);
  for (const control of added.querySelectorAll("input, button")) {
    control.name = control.name.replace(/-\d+-/, `-${number}-`);
    control.ariaLabel = control.ariaLabel.replace(/\d+/, number + 1);
    if (control.type === "checkbox") control.checked = false;
    else if (control.type === "text") control.value = "";
    else control.value = control.value.replace(/-\d+-/, `-${number}-`);
  }
  rows.append(added);
}

document.addEventListener("input", (event) => {
  const rows = event.target.closest(".option-rows");
  if (rows?.lastElementChild.contains(event.target)) addSpareRow(rows);
});

// An option's row changes places with its neighbour, without a trip to the server.
document.addEventListener("click", (event) => {
  const button = event.target.closest(".option-rows button[name=move]");
  if (!button) return;
  event.preventDefault();
  const up = button.value.endsWith("-up");
  const row = button.closest(".option-row");
  const other = up ? row.previousElementSibling : row.nextElementSibling;
  if (!other) return;
  const theirs = other.querySelectorAll("input");
  row.querySelectorAll("input").forEach((input, index) => {
    const held = input.type === "checkbox" ? "checked" : "value";
    [input[held], theirs[index][held]] = [theirs[index][held], input[held]];
  });
  const [upward, downward] = other.querySelectorAll("button");
  (up && !upward.disabled ? upward : downward).focus();
  theirs[0].dispatchEvent(new Event("input", { bubbles: true }));
});

// The preview follows the form. Each version loads in a new frame: nothing flickers, and Back still leaves the page.
{
  const button = document.getElementById("update-preview");
  let timer;
  let version = 0;
  const update = () => {
    const area = button.closest(".preview");
    area.querySelector("iframe[hidden]")?.remove();
    const shown = area.querySelector("iframe");
    const next = Object.assign(document.createElement("iframe"), { title: shown.title, hidden: true });
    next.name = button.formTarget = `preview-${++version}`;
    area.append(next);
    next.addEventListener("load", () => {
      if (next.contentWindow.location.href === "about:blank") return;
      shown.remove();
      next.hidden = false;
    });
    button.form.requestSubmit(button);
  };
  if (button) {
    button.hidden = true;
    button.form.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(update, 400);
    });
    button.form.addEventListener("submit", () => clearTimeout(timer));
    update();
  }
}

// A table that is wider than the screen scrolls, and the keyboard must be able to reach it.
function markScrollingTables() {
  for (const box of document.querySelectorAll(".table-scroll:not([tabindex])")) {
    if (box.scrollWidth > box.clientWidth) Object.assign(box, { tabIndex: 0, role: "group", ariaLabel: "Table" });
  }
}
markScrollingTables();
addEventListener("resize", markScrollingTables);
document.addEventListener("htmx:afterSettle", markScrollingTables);

// A figure is drawn on request, which takes a moment. Until then its place is shaded.
for (const image of document.querySelectorAll("picture img")) {
  image.classList.toggle("drawing", !image.complete);
  image.addEventListener("load", () => image.classList.remove("drawing"));
}
