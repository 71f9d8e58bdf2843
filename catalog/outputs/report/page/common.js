// Data access and text formatting. No data value is parsed as HTML.

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const columns = new Map(data.columns.map((column) => [column.name, column]));
const names = columns.get("object").values;
const errorColumns = new Set(data.columns.flatMap((column) => column.errors));
const quantities = data.columns.filter((column) => !errorColumns.has(column.name));
const getValue = (name, row) => columns.get(name)?.values[row] ?? null;
const flattenNonNull = (children) => children.flat().filter((child) => child !== null);

function createElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...flattenNonNull(children));
  return node;
}

const getObjectHash = (row) => "#object=" + encodeURIComponent(names[row]);
const createObjectLink = (row) => createElement("a", { href: getObjectHash(row) }, names[row]);
const formatMinusSign = (text) => text.replace("-", "−");

function formatUnit(unit) {
  return unit.replace(/^dex\((.*)\)$/, "log $1").replace("solLum", "L☉").replace("solMass", "M☉")
    .replace(/\bum\b/, "µm");
}

// Numbers with up to six significant digits are exact. Others are rounded to four.
function formatValue(value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return String(value);
  const typed = Number.isInteger(value) || Number(value.toPrecision(6)) === value;
  if (typed) return formatMinusSign(String(value));
  return formatMinusSign(Math.abs(value) >= 1000 ? value.toFixed(0) : value.toPrecision(4));
}

function formatProbability(value) {
  return value > 0.995 ? "> 0.99" : value < 0.005 ? "< 0.01" : value.toFixed(2);
}

// Round to two significant digits of the larger error.
function formatWithErrors(value, minus, plus) {
  if (value === null || minus === null || !(Math.max(minus, plus) > 0)) return [formatValue(value)];
  const decimals = Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(Math.max(minus, plus)))));
  const tiny = decimals > 5 && Math.abs(value) < 1e-3;
  const [middle, low, high] = [value, minus, plus].map((number) =>
    formatMinusSign(tiny ? number.toExponential(1) : number.toFixed(decimals)));
  if (low === high) return [middle, createElement("small", { className: "quiet" }, ` ±${high}`)];
  const bars = [createElement("span", {}, `+${high}`), createElement("span", {}, `−${low}`)];
  return [middle, createElement("span", { className: "errors" }, bars)];
}

function formatCell(column, row) {
  const value = column.values[row];
  const [first, second] = column.errors.map((name) => getValue(name, row));
  if (column.name === "object") return [createObjectLink(row)];
  if (value !== null && ["ra", "dec"].includes(column.name)) return [formatMinusSign(value.toFixed(5))];
  if (column.name === "agn_probability" && value !== null) return [formatProbability(value)];
  if (column.limits?.[row]) return [`< ${column.limits[row].toFixed(2)}`];
  if (first === undefined || first === null) return [formatValue(value)];
  if (second === undefined) return formatWithErrors(value, first, first);
  return formatWithErrors(value, value - first, second - value);
}

function createSvgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...flattenNonNull(children));
  return node;
}

// A circle, or a downward triangle for an upper limit.
function createMarker(x, y, { isLimit = false, fill, radius = 3.5, stroke = "#000" }, ...children) {
  return isLimit
    ? createSvgElement("path", { d: `M${x - 5} ${y - 3}h10l-5 9z`, fill, stroke }, ...children)
    : createSvgElement("circle", { cx: x, cy: y, r: radius, fill, stroke }, ...children);
}

// The swatch is a line if `line` gives its colour, over any `band`. Otherwise it is a marker.
function createLegendEntry({ line, band, dashes = "none", ...marker }, ...label) {
  const width = line ? 24 : 12;
  const swatch = createSvgElement("svg", { class: "swatch", width, height: 12 },
    band ? createSvgElement("rect", { y: 1, width, height: 10, fill: band }) : null,
    line
      ? createSvgElement("path", { d: "M0 6h24", stroke: line, "stroke-width": 2, "stroke-dasharray": dashes })
      : createMarker(6, marker.isLimit ? 5 : 6, marker));
  return createElement("span", {}, swatch, ...flattenNonNull(label));
}
