// A button that shows the password being typed, which on a phone is easily mistyped.

for (const field of document.querySelectorAll("input[type=password]")) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "small reveal" });
  const show = (shown) => {
    field.type = shown ? "text" : "password";
    button.textContent = shown ? "Hide password" : "Show password";
  };
  show(false);
  // As text, it must not go to a spelling service, be corrected, or be remembered as a form's entry.
  Object.assign(field, { spellcheck: false, autocapitalize: "none" });
  field.setAttribute("autocorrect", "off");
  field.form?.addEventListener("submit", () => show(false));
  button.addEventListener("click", () => show(field.type === "password"));
  field.after(button);
}
