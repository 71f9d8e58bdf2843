// The network, on a canvas.

const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
const OTHER = "#999";
const graph = getElement("graph");
const nodes = [...names.keys()].filter((row) => getValue("degree", row) !== null);
const camera = { zoom: 1, x: 0, y: 0 };
const view = { colors: [], pixels: [], dragDistance: 0 };
// The last position of each pointer that is down. Two of them make a pinch.
const pointers = new Map();
const computeExtent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

function interpolateViridis(share) {
  const position = Math.min(share * (VIRIDIS.length - 1), VIRIDIS.length - 1.001);
  const index = Math.floor(position);
  return `color-mix(in srgb, ${VIRIDIS[index + 1]} ${100 * (position - index)}%, ${VIRIDIS[index]})`;
}

function buildContinuousScale(values) {
  const [low, high] = computeExtent(values);
  const ramp = createElement("i", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${VIRIDIS})`;
  const legend = [createElement("span", {}, formatValue(low)), ramp, createElement("span", {}, formatValue(high))];
  return [(value) => interpolateViridis((value - low) / (high - low || 1)), legend];
}

// The commonest values get a colour each.
function buildCategoricalScale(values, minCount) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const palette = [...data.colors, "#F0E442", "#000", "#332288", "#882255"];
  const named = [...counts.keys()].filter((value) => counts.get(value) >= minCount)
    .sort((a, b) => counts.get(b) - counts.get(a) || collator.compare(a, b))
    .slice(0, palette.length).sort(collator.compare);
  const legend = named.map((value, index) => createLegendEntry({ fill: palette[index], radius: 5 }, formatValue(value)));
  if (named.length < counts.size) legend.push(createLegendEntry({ fill: OTHER, radius: 5 }, "other"));
  return [(value) => palette[named.indexOf(value)] ?? OTHER, legend];
}

function colorNodes() {
  const column = columns.get(getElement("color").value);
  const values = nodes.map((row) => column.values[row]).filter((value) => value !== null);
  const isCommunity = column.name === "community";
  const [getColor, legend] = column.numeric && !isCommunity
    ? buildContinuousScale(values)
    : buildCategoricalScale(values, isCommunity ? 2 : 1);
  if (values.length < nodes.length) legend.push(createLegendEntry({ fill: "#fff", radius: 5 }, "no value"));
  view.colors = column.values.map((value) => (value === null ? "#fff" : getColor(value)));
  getElement("legend").replaceChildren(...legend);
  drawNetwork();
}

function projectNodes(width, height) {
  const [[left, right], [bottom, top]] = ["x", "y"].map((axis) =>
    computeExtent(nodes.map((row) => getValue(axis, row))));
  const scale = camera.zoom * Math.min((width - 40) / (right - left || 1), (height - 40) / (top - bottom || 1));
  for (const row of nodes) {
    view.pixels[row] = [
      width / 2 + camera.x + scale * (getValue("x", row) - (left + right) / 2),
      height / 2 + camera.y - scale * (getValue("y", row) - (bottom + top) / 2),
    ];
  }
}

function drawNetwork() {
  if (!nodes.length || !graph.clientWidth) return;
  graph.width = graph.clientWidth * devicePixelRatio;
  graph.height = graph.clientHeight * devicePixelRatio;
  projectNodes(graph.clientWidth, graph.clientHeight);
  const context = graph.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.strokeStyle = `rgb(150 160 170 / ${Math.min(0.9, 16 / Math.sqrt(data.links.length + 1))})`;
  context.lineWidth = 1 / devicePixelRatio;
  for (const [a, b] of data.links) {
    context.beginPath();
    context.moveTo(...view.pixels[a]);
    context.lineTo(...view.pixels[b]);
    context.stroke();
  }
  const radius = Math.min(7, Math.max(2, 18 / nodes.length ** 0.27) * Math.sqrt(camera.zoom));
  context.strokeStyle = "#1c2127";
  context.lineWidth = radius / 9;
  for (const row of nodes) {
    context.beginPath();
    context.arc(...view.pixels[row], radius * (getValue("archetype", row) ? 1.6 : 1), 0, 2 * Math.PI);
    context.fillStyle = view.colors[row];
    context.fill();
    context.stroke();
  }
}

function findNodeAt(event) {
  const distance = (row) =>
    Math.hypot(view.pixels[row][0] - event.offsetX, view.pixels[row][1] - event.offsetY);
  const nearest = nodes.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  return distance(nearest) < 12 ? nearest : null;
}

function showTooltip(event) {
  const row = findNodeAt(event);
  const tip = getElement("tip");
  graph.style.cursor = row === null ? "grab" : "pointer";
  tip.hidden = row === null;
  if (row === null) return;
  tip.textContent = `${names[row]}: ${formatValue(getValue(getElement("color").value, row)) || "no value"}`;
  Object.assign(tip.style, { left: `${event.clientX + 12}px`, top: `${event.clientY + 12}px` });
}

// Zooms about (x, y), in pixels from the centre of the canvas.
function zoomNetwork(requestedFactor, x = 0, y = 0) {
  const factor = Math.max(requestedFactor, 1 / camera.zoom);
  camera.zoom *= factor;
  camera.x = x + (camera.x - x) * factor;
  camera.y = y + (camera.y - y) * factor;
  drawNetwork();
}

const getPointerPosition = (event) =>
  [event.offsetX - graph.clientWidth / 2, event.offsetY - graph.clientHeight / 2];

graph.onpointerdown = (event) => {
  if (!pointers.size) view.dragDistance = 0;
  pointers.set(event.pointerId, getPointerPosition(event));
};
graph.onpointermove = (event) => {
  if (!pointers.has(event.pointerId)) return showTooltip(event);
  const [[x0, y0], [x, y]] = [pointers.get(event.pointerId), getPointerPosition(event)];
  pointers.set(event.pointerId, [x, y]);
  view.dragDistance += Math.hypot(x - x0, y - y0);
  const [, anchor] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
  if (anchor) {
    const getDistance = (a, b) => Math.hypot(a - anchor[0], b - anchor[1]) || 1;
    return zoomNetwork(getDistance(x, y) / getDistance(x0, y0), ...anchor);
  }
  camera.x += x - x0;
  camera.y += y - y0;
  drawNetwork();
};
graph.onpointerleave = graph.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  getElement("tip").hidden = true;
};
graph.onpointerup = (event) => {
  const isClick = pointers.size === 1 && view.dragDistance < 4;
  const row = isClick ? findNodeAt(event) : null;
  graph.onpointerleave(event);
  if (row !== null) location.hash = getObjectHash(row);
};
graph.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomNetwork(Math.exp(-event.deltaY / 300), ...getPointerPosition(event));
};
getElement("zoom-in").onclick = () => zoomNetwork(1.5);
getElement("zoom-out").onclick = () => zoomNetwork(1 / 1.5);
getElement("zoom-reset").onclick = () => {
  Object.assign(camera, { zoom: 1, x: 0, y: 0 });
  drawNetwork();
};

if (nodes.length) {
  const choices = quantities.filter((column) =>
    !["object", "x", "y"].includes(column.name) && nodes.some((row) => column.values[row] !== null));
  getElement("color").append(...choices.map(({ name }) => new Option(name, name, false, name === "community")));
  getElement("color").onchange = colorNodes;
  getElement("link-note").textContent = data.linkNote;
  getElement("network").hidden = false;
  new ResizeObserver(drawNetwork).observe(graph);
}
