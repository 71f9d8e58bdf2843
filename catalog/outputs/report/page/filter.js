// The search box's grammar: terms joined by "," or "and", and groups of those joined by "or".
// A term is `column OPERATOR value`, or else text to find in any string column.

const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<>": (a, b) => a !== b,
};
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));

class FilterError extends Error {}

const normalizeText = (text) => text.toLowerCase().replace(/[\s_−–-]/g, "");
const unquote = (text) => text.replace(/^(["'])(.*)\1$/, "$2");
const textColumns = data.columns.filter((column) => !column.numeric);
const searchIndex = names.map((_, row) => textColumns
  .map((column) => column.values[row])
  .filter((value) => typeof value === "string").map(normalizeText).join("\n"));

function findColumn(name) {
  const key = normalizeText(name);
  return columns.get(name) ?? data.columns.find((column) => normalizeText(column.name) === key);
}

function parseComparison(column, operator, operand) {
  const compare = COMPARISONS[operator];
  if (!compare) throw new FilterError(`Unknown operator ${operator}. Use =, !=, <, <=, > or >=.`);
  if (operand === "") return () => true;
  if (operand.toLowerCase() === "null") return (row) => compare(column.values[row] === null, true);
  let toKey = (value) => value;
  let expected = unquote(operand);
  if (column.numeric) {
    expected = Number(expected.replace("−", "-"));
    if (Number.isNaN(expected)) throw new FilterError(`${column.name} needs a number, not ${operand}.`);
  } else if (column.values.some((value) => typeof value === "boolean")) {
    expected = BOOLEANS.get(expected.toLowerCase());
    if (expected === undefined) throw new FilterError(`${column.name} needs true or false, not ${operand}.`);
  } else {
    toKey = (value) => normalizeText(String(value));
    expected = toKey(expected);
  }
  return (row) => column.values[row] !== null && compare(toKey(column.values[row]), expected);
}

function parseTerm(term) {
  const [, name, operator, operand] = term.match(/^\s*(.+?)\s*([<>=!]+)\s*(.*?)\s*$/) ?? [];
  const column = name && findColumn(unquote(name));
  if (column) return parseComparison(column, operator, operand);
  const text = normalizeText(unquote(term.trim()));
  if (name && !searchIndex.some((entry) => entry.includes(text))) {
    const prefix = normalizeText(name).slice(0, 4);
    const similar = quantities.map((other) => other.name)
      .filter((other) => normalizeText(other).includes(prefix)).slice(0, 4);
    const hint = similar.length ? ` Did you mean ${similar.join(", ")}?` : "";
    throw new FilterError(`No column called ${name} has values.${hint}`);
  }
  return (row) => searchIndex[row].includes(text);
}

// Returns a predicate on row indices, or throws FilterError.
function parseFilter(search) {
  // The lookbehind keeps a leading "And", as in the galaxy And II, as text.
  const groups = search.split(/(?<=\S)\s+or(?:\s+|$)|\|\|/i).map((group) =>
    group.split(/,|&&|(?<=[^\s=,])\s+and(?:\s+|$)/i).map(parseTerm));
  return (row) => groups.some((predicates) => predicates.every((predicate) => predicate(row)));
}
