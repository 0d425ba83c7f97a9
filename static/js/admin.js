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
document.addEventListener("input", (event) => {
  const rows = event.target.closest(".option-rows");
  const last = rows?.lastElementChild;
  if (!last?.contains(event.target)) return;
  const number = rows.children.length - 1;
  const added = last.cloneNode(true);
  for (const input of added.querySelectorAll("input")) {
    input.name = input.name.replace(/-\d+-/, `-${number}-`);
    input.ariaLabel = input.ariaLabel.replace(/\d+/, number + 1);
    if (input.type === "checkbox") input.checked = false;
    else input.value = "";
  }
  rows.append(added);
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
