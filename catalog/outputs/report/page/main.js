// Routing, and the view state that survives a visit to another page.

const STATE_KEY = `sedcat:${location.pathname}`;
const CONTROLS = { search: "value", "all-columns": "checked", color: "value" };
let overviewScroll = 0;

async function renderRoute() {
  const { hash } = location;
  const name = new URLSearchParams(hash.slice(1).replaceAll("+", "%2B")).get("object");
  const row = names.indexOf(name);
  if (!getElement("overview").hidden) overviewScroll = scrollY;
  if (name !== null) {
    const content = row < 0 ? ["It is not in the list of objects."] : await createObjectPage(row);
    if (location.hash !== hash) return;
    const focusedId = document.activeElement.id;
    const title = createElement("div", { className: "title" },
      createElement("h2", {}, createElement("b", {}, name)), createNavigation(row));
    getElement("object").replaceChildren(title, ...flattenNonNull(content));
    if (["previous", "next"].includes(focusedId)) getElement(focusedId)?.focus();
  }
  getElement("overview").hidden = name !== null;
  getElement("object").hidden = name === null;
  scrollTo(0, name === null ? overviewScroll : 0);
}

// Browsers restore form controls after scripts have run, and without events. The controls
// therefore have autocomplete="off", and are restored here together with the rest of the view.
function saveState() {
  const controls = Object.entries(CONTROLS).map(([id, property]) => [id, getElement(id)[property]]);
  sessionStorage.setItem(STATE_KEY, JSON.stringify({ build: data.build, controls, table, camera }));
}

function restoreState() {
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") return;
  const state = JSON.parse(sessionStorage.getItem(STATE_KEY));
  if (state?.build !== data.build) return;
  for (const [id, value] of state.controls) getElement(id)[CONTROLS[id]] = value;
  Object.assign(table, state.table);
  Object.assign(camera, state.camera);
}

try {
  restoreState();
  addEventListener("pagehide", saveState);
} catch (error) {
  if (error.name !== "SecurityError") throw error; // Storage is disabled.
}
renderTable();
if (nodes.length) colorNodes();
addEventListener("hashchange", renderRoute);
renderRoute();
