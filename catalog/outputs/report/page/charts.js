// Log-log charts in SVG. Coordinates are thousandths of a dex, as the scripts hold them.

const DASHES = ["7 3", "9 3 2 3", "2 3", "4 2", "12 4", "5 2 2 2 2 2"];
const COMPONENT_COLORS = [0, 1, 2, 3, 5]; // Colour 4 is the spectrum's.
const BAND_COLOR = "#d0d0d0";
const MAX_FLUX_RANGE = 8000;
const toMilliDex = (value) => (value > 0 ? 1000 * Math.log10(value) : null);

function computeLogTicks([low, high]) {
  const steps = high - low > 2200 ? [1] : high - low > 1100 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const ticks = [];
  for (let power = Math.floor(low / 1000); power <= high / 1000; power++) {
    for (const step of steps) {
      const value = Number(`${step}e${power}`);
      ticks.push([toMilliDex(value), Math.abs(power) > 3 ? `${step}e${formatMinusSign(String(power))}` : String(value)]);
    }
  }
  return ticks.filter(([position]) => position >= low && position <= high);
}

class Panel {
  static WIDTH = 620;
  static LEFT = 64;

  constructor(svg, { top, height, xRange, yRange, xLabel, yLabel, yTicks = computeLogTicks(yRange) }) {
    const width = Panel.WIDTH - Panel.LEFT - 14;
    this.x = (value) => (width * (value - xRange[0])) / (xRange[1] - xRange[0]);
    this.y = (value) => (height * (yRange[1] - value)) / (yRange[1] - yRange[0]);
    const frame = createSvgElement("g", { transform: `translate(${Panel.LEFT} ${top})`, "text-anchor": "middle" });
    for (const [value, label] of computeLogTicks(xRange)) {
      frame.append(createSvgElement("path", { d: `M${this.x(value)} 0v${height}`, stroke: "#edf0f3" }));
      if (xLabel) frame.append(createSvgElement("text", { x: this.x(value), y: height + 17 }, label));
    }
    for (const [value, label] of yTicks) {
      frame.append(createSvgElement("path", { d: `M0 ${this.y(value)}h${width}`, stroke: "#edf0f3" }));
      frame.append(createSvgElement("text", { x: -6, y: this.y(value) + 4, "text-anchor": "end" }, label));
    }
    // An inner svg element clips what is drawn in it.
    this.area = createSvgElement("svg", { width, height });
    frame.append(
      this.area,
      createSvgElement("rect", { width, height, fill: "none", stroke: "#5f6b77" }),
      createSvgElement("text", { x: width / 2, y: height + 37 }, xLabel ?? ""),
      createSvgElement("text", { transform: `translate(-50 ${height / 2}) rotate(-90)` }, yLabel),
    );
    svg.append(frame);
  }

  // A line breaks where a value is missing, and across a gap in wavelength.
  drawLine(xs, ys, style) {
    const getStep = (i) => xs[i] - xs[i - 1] || 0;
    const steps = xs.map((x, i) => {
      if (ys[i] === null) return "";
      const isGap = getStep(i) > Math.max(20, 1.8 * getStep(i - 1), 1.8 * getStep(i + 1));
      const joined = i > 0 && ys[i - 1] !== null && !isGap;
      return `${joined ? "L" : "M"}${this.x(x).toFixed(1)} ${this.y(ys[i]).toFixed(1)}`;
    });
    this.area.append(createSvgElement("path", { d: steps.join(""), fill: "none", "stroke-width": 1.5, ...style }));
  }

  drawBand(xs, lows, highs, fill) {
    const edge = (ys) => xs.map((x, i) => `${this.x(x)},${Math.min(this.y(ys[i] ?? -Infinity), 9999)}`);
    this.area.append(createSvgElement("polygon", { points: [...edge(lows), ...edge(highs).reverse()].join(" "), fill }));
  }

  drawMarker(x, y, { tooltip, errorBar, ...style }) {
    if (errorBar) {
      const [low, high] = errorBar.map((end) => Math.min(this.y(end ?? -Infinity), 9999));
      this.area.append(createSvgElement("path", { d: `M${this.x(x)} ${low}V${high}`, stroke: style.stroke ?? "#000" }));
    }
    const marker = createMarker(this.x(x), this.y(y), style, createSvgElement("title", {}, tooltip));
    marker.classList.add("point");
    this.area.append(marker);
  }
}

function computePaddedRange(values, below, above) {
  const known = values.filter((value) => value !== null);
  return known.length ? [Math.min(...known) - below, Math.max(...known) + above] : [0, 1000];
}

// Drop the lowest 2% of fluxes, which in a noisy spectrum would set the axis range.
const dropLowOutliers = (fluxes) => flattenNonNull(fluxes).sort((a, b) => a - b).slice(fluxes.length / 50);

const POINT_STYLES = {
  photometry: { fill: "#000" },
  "upper limit": { isLimit: true, fill: "#000" },
  "3σ, where the flux is ≤ 0": { isLimit: true, fill: "#fff" },
  "outlier, excluded": { fill: "#c00000", stroke: "#c00000" },
  "not fitted": { fill: "#fff", stroke: "#999" },
  "limit, not fitted": { isLimit: true, fill: "#fff", stroke: "#999" },
};

function classifyPoint({ used, is_limit: isLimit, is_outlier: isOutlier, flux_jy: flux }) {
  if (isOutlier) return "outlier, excluded";
  if (!used) return isLimit || flux <= 0 ? "limit, not fitted" : "not fitted";
  return isLimit ? "upper limit" : flux > 0 ? "photometry" : "3σ, where the flux is ≤ 0";
}

const isSpectrumBin = (point) => point.kind === "spectrum" && !point.is_outlier;
const getDrawnFlux = (point) => toMilliDex(point.flux_jy) ?? toMilliDex(3 * point.error_jy);

function drawPoint(point, top, bottom) {
  const x = toMilliDex(point.wavelength_um);
  const isBin = isSpectrumBin(point);
  const [flux, error] = [point.flux_jy, point.error_jy ?? 0];
  const reading = point.is_limit ? `< ${formatValue(flux)}` : `${formatValue(flux)} ± ${formatValue(error)}`;
  const label = point.band ?? `${formatValue(point.wavelength_um)} µm`;
  const style = {
    ...(isBin ? { fill: data.colors[4], stroke: "none", radius: 2 } : POINT_STYLES[classifyPoint(point)]),
    tooltip: `${label}: ${reading} Jy${point.used ? "" : " (not fitted)"}`,
  };
  if (!isBin && getDrawnFlux(point) !== null) {
    const errorBar = !style.isLimit && [toMilliDex(flux - error), toMilliDex(flux + error)];
    top.drawMarker(x, getDrawnFlux(point), { ...style, errorBar });
  }
  if (bottom && point.residual !== null) bottom.drawMarker(x, point.residual, { ...style, isLimit: point.is_limit });
}

function createResidualPanel(svg, points, xRange) {
  const limit = Math.max(3, ...points.map((point) => 1.3 * Math.abs(point.residual)));
  const mark = Number((limit / 1.5).toPrecision(1));
  const yTicks = [-mark, 0, mark].map((value) => [value, formatValue(value)]);
  const labels = { xLabel: "Observed wavelength (µm)", yLabel: "Residual (σ)" };
  const panel = new Panel(svg, { top: 336, height: 80, xRange, yRange: [-limit, limit], yTicks, ...labels });
  panel.drawBand(xRange, [-1, -1], [1, 1], "#0001");
  return panel;
}

// With a fit, only the fitted points and the model's peak set the ranges.
function computeSedRanges({ curves, points, spectra }) {
  const fitted = points.filter((point) => point.used || point.is_outlier);
  const xs = fitted.map((point) => toMilliDex(point.wavelength_um));
  if (!curves) {
    const ys = [...fitted.map(getDrawnFlux), ...spectra.flatMap(([, y]) => dropLowOutliers(y))];
    return [computePaddedRange([...xs, ...spectra.flatMap(([x]) => x)], 40, 40), computePaddedRange(ys, 200, 300)];
  }
  const xRange = computePaddedRange(xs, 300, 400);
  const isInRange = (_, index) => curves.wavelength[index] >= xRange[0] && curves.wavelength[index] <= xRange[1];
  const ys = flattenNonNull(fitted.map(getDrawnFlux));
  const peak = Math.max(...ys, ...flattenNonNull(curves.total[1].filter(isInRange)));
  const [low, high] = computePaddedRange([...ys, peak], 800, 300);
  return [xRange, [Math.max(low, high - MAX_FLUX_RANGE), high]];
}

function createSedChart(details) {
  const { curves, points, spectra, models } = details;
  const svg = createSvgElement("svg", { id: "sed", viewBox: `0 0 ${Panel.WIDTH} ${curves ? 460 : 380}` });
  const [xRange, yRange] = computeSedRanges(details);
  const xLabel = curves ? undefined : "Observed wavelength (µm)";
  const top = new Panel(svg, { top: 8, height: 322, xRange, yRange, xLabel, yLabel: "Flux density (Jy)" });
  const classes = new Set(points.filter((point) => !isSpectrumBin(point)).map(classifyPoint));
  const legend = Object.entries(POINT_STYLES).filter(([label]) => classes.has(label))
    .map(([label, style]) => createLegendEntry(style, label));
  if (curves) top.drawBand(curves.wavelength, curves.total[0], curves.total[2], BAND_COLOR);
  if (spectra.length) {
    const isUnfitted = curves && !points.some((point) => point.kind === "spectrum" && point.used);
    const line = isUnfitted ? "#b8a9b2" : data.colors[4];
    for (const [x, y] of spectra) top.drawLine(x, y, { stroke: line });
    legend.push(createLegendEntry({ line }, isUnfitted ? "spectrum, not fitted" : "spectrum"));
  }
  if (curves) {
    top.drawLine(curves.wavelength, curves.total[1], { class: "model", stroke: "#333", "stroke-width": 1.2 });
    legend.push(createLegendEntry({ line: "#333", band: BAND_COLOR }, `model ${models[0].model}, with its 68% band`));
    for (const [name, flux] of curves.components) {
      const index = Math.max(data.components.indexOf(name), 0);
      const [line, dashes] = [data.colors[COMPONENT_COLORS[index % 5]], DASHES[index % DASHES.length]];
      top.drawLine(curves.wavelength, flux, { stroke: line, "stroke-dasharray": dashes });
      legend.push(createLegendEntry({ line, dashes }, name));
    }
  }
  const bottom = curves && createResidualPanel(svg, points, xRange);
  for (const point of points) drawPoint(point, top, bottom);
  return [createElement("div", { id: "sed-legend", className: "legend" }, legend), svg];
}

// The first is the object's own. The others are scaled to it, by the median over shared bins.
function createMatchChart([own, ...others]) {
  const ownFlux = new Map(own[0].map((x, i) => [x, own[1][i]]));
  const scaled = others.map((spectrum) => {
    const [xs, ys] = spectrum ?? [[], []];
    const offsets = xs.map((x, i) => (ownFlux.get(x) ?? NaN) - (ys[i] ?? NaN)).filter(Number.isFinite);
    const offset = offsets.sort((a, b) => a - b)[offsets.length >> 1] ?? 0;
    return [xs, ys.map((y) => (y === null ? null : y + offset))];
  });
  const svg = createSvgElement("svg", { id: "matches", viewBox: `0 0 ${Panel.WIDTH} 380` });
  const all = [own, ...scaled];
  const panel = new Panel(svg, {
    top: 8,
    height: 322,
    xRange: computePaddedRange(all.flatMap(([x]) => x), 20, 20),
    yRange: computePaddedRange(all.flatMap(([, y]) => y), 100, 100),
    xLabel: "Rest wavelength (µm)",
    yLabel: "Flux density (Jy); matches scaled",
  });
  scaled.forEach(([x, y], index) => panel.drawLine(x, y, { stroke: data.colors[index], "stroke-width": 1.2 }));
  panel.drawLine(...own, { stroke: "#000", "stroke-width": 2.2 });
  return svg;
}
