// The table of objects. Only its first rows are rendered, so its length does not slow the page.

const PAGE_ROWS = 100;
const LEADING_COLUMNS = [
  "object", "warnings", "agn_verdict", "agn_probability", "agn_fraction", "log_lir",
  "log_stellar_mass", "log_sfr", "redshift", "fitted_redshift", "best_model",
];
const MINOR_COLUMNS = new Set([
  "ra", "dec", "distance_mpc", "ebv", "redshift_min", "redshift_max", "ln_bayes_factor", "winner",
  "ln_z", "chi2", "n_data", "converged", "poor_fit", "truncated", "at_prior_edge", "pah112_ew_um",
  "n_compared", "few_compared", "archetype", "betweenness", "mean_neighbor_degree", "clustering",
  "x", "y", "agn_fraction_limit", "agn_ln_bayes_factor", "outlier",
]);
const table = columns.has("log_lir")
  ? { sortedBy: "log_lir", direction: -1, limit: PAGE_ROWS }
  : { sortedBy: "object", direction: 1, limit: PAGE_ROWS };
const collator = new Intl.Collator("en", { numeric: true });
// The row indices that pass the filter, in display order. "Previous" and "next" follow it.
let listedRows = [];

function compareRows(a, b) {
  const column = columns.get(table.sortedBy);
  const [first, second] = [column.values[a], column.values[b]];
  if (first === null || second === null) return (first === null) - (second === null);
  return table.direction * (column.numeric ? first - second : collator.compare(first, second));
}

function getVisibleColumns() {
  const showAll = getElement("all-columns").checked;
  const getRank = ({ name, description }) =>
    LEADING_COLUMNS.includes(name) ? LEADING_COLUMNS.indexOf(name) : description ? 100 : 101;
  return quantities.filter((column) => showAll || !MINOR_COLUMNS.has(column.name))
    .sort((a, b) => getRank(a) - getRank(b));
}

const getCellClass = ({ name, numeric }) => (numeric ? "number" : name === "warnings" ? "warning" : "");

function createHeaderCell(column) {
  const sortRows = () => {
    table.direction = table.sortedBy === column.name ? -table.direction : 1;
    table.sortedBy = column.name;
    renderRows();
  };
  return createElement("th", { title: column.description, className: column.numeric ? "number" : "" },
    createElement("button", { onclick: sortRows }, column.name),
    createElement("small", {}, formatUnit(column.unit)));
}

function filterRows() {
  const message = getElement("filter-error");
  try {
    const predicate = parseFilter(getElement("search").value);
    message.textContent = "";
    return [...names.keys()].filter(predicate);
  } catch (error) {
    if (!(error instanceof FilterError)) throw error;
    message.textContent = `${error.message} The table is not filtered.`;
    return [...names.keys()];
  }
}

// The header is updated in place, so that its buttons keep the keyboard focus.
function renderRows() {
  const visible = getVisibleColumns();
  const { tHead, tBodies: [body] } = getElement("objects");
  const order = table.direction > 0 ? "ascending" : "descending";
  visible.forEach(({ name }, index) => {
    tHead.rows[0].cells[index].ariaSort = name === table.sortedBy ? order : "none";
  });
  listedRows = filterRows().sort(compareRows);
  body.replaceChildren(...listedRows.slice(0, table.limit).map((row) =>
    createElement("tr", {}, visible.map((column) =>
      createElement("td", { className: getCellClass(column) }, formatCell(column, row))))));
  getElement("count").textContent = `${listedRows.length} of ${names.length}`;
  getElement("more").hidden = listedRows.length <= table.limit;
}

function renderTable() {
  getElement("objects").tHead.replaceChildren(createElement("tr", {}, getVisibleColumns().map(createHeaderCell)));
  renderRows();
}

getElement("search").oninput = () => {
  table.limit = PAGE_ROWS;
  renderRows();
};
getElement("more").onclick = () => {
  table.limit += 2 * PAGE_ROWS;
  renderRows();
};
getElement("all-columns").onchange = renderTable;
