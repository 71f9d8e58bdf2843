// An object's page. Its data load as a script, because fetch() is blocked on file: URLs.

const MAIN_VALUES = {
  agn_fraction: "AGN fraction",
  log_lir: "infrared luminosity",
  log_stellar_mass: "stellar mass",
  log_sfr: "star formation rate",
  log_sfr_ir: "infrared star formation rate",
  log_dust_mass: "dust mass",
  fitted_redshift: "fitted redshift",
  redshift: "redshift",
  best_model: "best model",
  spoon_class: "Spoon class",
  community: "community",
};
const detailsCache = new Map();
const parameters = new Map(data.parameters.map(([name, ...metadata]) => [name, metadata]));
window.sedcat = { receive: (key, details) => detailsCache.set(key, details) };

// Resolves to null if the object has no data, or if its script fails to load.
function loadDetails(row) {
  const key = data.scripts[row];
  const getCached = () => detailsCache.get(key) ?? null;
  if (key === null || detailsCache.has(key)) return Promise.resolve(getCached());
  return new Promise((resolve) => document.head.append(
    createElement("script", { src: `objects/${key}.js`, onload: resolve, onerror: resolve }),
  )).then(getCached);
}

function createTable(headings, rows, properties = {}) {
  const createRow = (tag, cells) => createElement("tr", {}, cells.map((cell) => createElement(tag, {}, cell)));
  const lines = [headings && createRow("th", headings), ...rows.map((cells) => createRow("td", cells))];
  return createElement("div", { className: "scroll" }, createElement("table", properties, lines));
}

const createTableSection = (title, headings, rows) => [createElement("h3", {}, title), createTable(headings, rows)];

// The flags go under the name, where a narrow window cannot scroll them out of view.
function createFlaggedName(name, flags, title = "") {
  const raised = Object.keys(flags).filter((flag) => flags[flag]).join(", ");
  return [createElement("span", { title }, name), createElement("small", { className: "warning flags" }, raised)];
}

function createFitTables({ models, parameters: summaries, templates }) {
  if (!models.length) return [];
  const modelRows = models.map((fit) => [
    createFlaggedName(fit.model, { "not converged": !fit.converged, "poor fit": fit.poor_fit }),
    formatWithErrors(fit.ln_z, fit.ln_z_error, fit.ln_z_error),
    fit.probability?.toFixed(3) ?? "",
    fit.chi2?.toFixed(1) ?? "",
    fit.n_data,
  ]);
  const parameterRows = summaries.map(({ parameter, median, p16, p84, ...flags }) => {
    const [unit, description] = parameters.get(parameter) ?? ["", ""];
    const raised = { "at the prior's edge": flags.at_prior_edge, unconstrained: flags.unconstrained };
    return [
      createFlaggedName(parameter, raised, description),
      formatWithErrors(median, median - p16, p84 - median),
      formatUnit(unit),
    ];
  });
  const templateRows = templates.map((row) => [row.component, row.template, formatProbability(row.probability)]);
  return [
    ...createTableSection("Models", ["Model", "ln Z", "Probability", "χ²", "Points"], modelRows),
    ...(templates.length ? createTableSection("Templates", ["Component", "Template", "Probability"], templateRows) : []),
    ...(summaries.length
      ? createTableSection(`Posterior of ${models[0].model}`, ["Parameter", "Median", "Unit"], parameterRows)
      : []),
  ];
}

async function createMatchSection(row, details) {
  const closest = data.closest[row];
  if (!closest.length || !details.binned.length) return [];
  const others = await Promise.all(closest.map(([other]) => loadDetails(other)));
  const spectra = [details, ...others].map((entry) => entry?.binned[0] ?? null);
  const rows = closest.map(([other, log10R, isLinked], index) => [
    createLegendEntry({ line: data.colors[index] }, createObjectLink(other), others[index] ? null : " (did not load)"),
    formatMinusSign(log10R.toFixed(1)),
    formatValue(isLinked),
  ]);
  return [
    createElement("h3", {}, "Closest spectra"),
    createElement("div", { className: "legend" }, createLegendEntry({ line: "#000" }, names[row])),
    createMatchChart(spectra),
    createTable(["Object", "log₁₀ R", "Linked"], rows, { id: "closest" }),
  ];
}

function createPropertyTable(row) {
  const visible = quantities.filter(({ name, values }) =>
    values[row] !== null && !["object", "warnings", "x", "y"].includes(name));
  return createTableSection("Catalogue entry", null, visible.map((column) => [
    createElement("span", { title: column.description }, column.name),
    formatCell(column, row),
    formatUnit(column.unit),
  ]));
}

function createSummary(row) {
  const verdict = getValue("agn_verdict", row);
  const probability = getValue("agn_probability", row);
  const cards = Object.entries(MAIN_VALUES).filter(([name]) => getValue(name, row) !== null)
    .map(([name, label]) => {
      const column = columns.get(name);
      return createElement("div", { title: column.description },
        createElement("dt", {}, column.unit ? `${label} (${formatUnit(column.unit)})` : label),
        createElement("dd", {}, formatCell(column, row)));
    });
  const warnings = (data.warnings[row] ?? []).map(([label, remark]) =>
    createElement("li", {}, createElement("b", {}, label), remark ? ` (${remark})` : null));
  return [
    verdict === null ? null : createElement("p", { id: "verdict" }, "Verdict: ", createElement("b", {}, verdict),
      probability === null ? null : `, with an AGN probability of ${formatProbability(probability)}`),
    createElement("dl", { className: "cards" }, cards),
    warnings.length ? createElement("ul", { id: "warnings", className: "notice" }, warnings) : null,
  ];
}

async function createObjectPage(row) {
  const details = await loadDetails(row);
  if (!details) {
    const reason = data.scripts[row] === null
      ? "It has no spectrum or photometry."
      : "Its data did not load. Keep the directory 'objects' beside this page, and reload.";
    return [...createSummary(row), createElement("p", {}, reason), ...createPropertyTable(row)];
  }
  return [...createSummary(row), createElement("div", { className: "columns" },
    createElement("div", {}, createElement("h3", {}, "Spectral energy distribution"),
      createSedChart(details), createFitTables(details)),
    createElement("div", {}, await createMatchSection(row, details), createPropertyTable(row)))];
}

function createNavigation(row) {
  const rows = listedRows.includes(row) ? listedRows : [...names.keys()].sort(compareRows);
  const index = rows.indexOf(row);
  const createLink = (id, text, target) => (index < 0 || target === undefined
    ? null
    : createElement("a", { id, href: getObjectHash(target), title: names[target] }, text));
  return createElement("nav", {},
    createLink("previous", "← previous", rows[index - 1]),
    index < 0 ? null : createElement("span", { className: "quiet" }, `${index + 1} of ${rows.length}`),
    createLink("next", "next →", rows[index + 1]),
    createElement("a", { href: "#" }, "all objects"));
}
