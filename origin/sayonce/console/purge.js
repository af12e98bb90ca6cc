// Removing audio, after asking.

import { showCatalogue } from "./catalogue.js";
import { attempt, byId, element, number, onSubmit, setAvailable } from "./dom.js";
import { admin } from "./gateway.js";

const SCOPES = {
  text: { label: "Text to purge", question: "Purge these sentences, in every voice?" },
  containing: { label: "Words to look for", question: "Purge everything with these words in it?" },
  voice: { label: "Profile or voice id", question: "Purge everything in this voice?" },
  all: { question: "Purge all of this tenant’s audio?" },
};

const [scopeBox, targetBox, button, report] = ["scope", "target", "purge-button", "report"].map(byId);

function followScope() {
  const { label } = SCOPES[scopeBox.value];
  byId("target-field").hidden = targetBox.disabled = !label;
  byId("target-label").textContent = label;
}

function confirmed(question, target) {
  const dialog = byId("confirm");
  byId("confirm-question").textContent = question;
  byId("confirm-target").textContent = target;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "purge")));
}

async function purge() {
  const scope = scopeBox.value;
  const target = scope === "all" ? "" : targetBox.value;
  if (button.ariaDisabled === "true" || !(await confirmed(SCOPES[scope].question, target))) return;
  setAvailable(button, false);
  report.textContent = "Purging…";
  try {
    show(await admin("purge", { [scope]: scope === "all" || target }));
  } catch (error) {
    report.replaceChildren();
    throw error;
  } finally {
    setAvailable(button, true);
  }
  await showCatalogue();
}

function show({ removed, memory, rows, kept_for: keptFor, unknown_voice: unknown, beyond_reach: beyondReach }) {
  const counts = Object.entries(removed).map(([pool, objects]) => `${number(objects)} ${pool}`);
  const [headline, summary] =
    memory || rows.length || Object.values(removed).some(Boolean)
      ? ["Purged.", ` Removed from the store: ${counts.join(", ")}. From memory: ${number(memory)}.`]
      : ["Found nothing", " to remove in the store or in this gateway’s memory."];
  const nearest = unknown?.nearest ? ` Did you mean “${unknown.nearest}”?` : "";
  report.replaceChildren(
    element("p", {}, element("strong", {}, headline), summary),
    ...(unknown ? [element("p", {}, `No profile or stored voice is named “${unknown.name}”.${nearest}`)] : []),
    ...listed("Catalogue rows that it touched:", rows),
    ...listed("These rows share part of the text. That part stays, and they still play:", keptFor),
    element("p", { className: "note" }, "Beyond reach:"),
    element("ul", { className: "note" }, ...beyondReach.map((place) => element("li", {}, ...withCode(place)))),
  );
}

function listed(heading, rows) {
  const items = rows.map(({ id, voice, effect }) => element("li", {}, `${id} (${voice})${effect ? `: ${effect}` : ""}`));
  return rows.length ? [element("p", {}, heading), element("ul", {}, ...items)] : [];
}

/** The gateway's messages put commands in backticks. */
function withCode(message) {
  return message.split("`").map((piece, at) => (at % 2 ? element("code", {}, piece) : piece));
}

followScope();
scopeBox.addEventListener("change", followScope);
onSubmit(byId("purge-form"), () => attempt(byId("purge-error"), purge));
