"use strict";

// What a pass did to the lines. Names last, so most lines are unique and can be paired by their
// text; the longest run of pairs that kept its order is what did not move.

function longestIncreasing(numbers) {
  const ends = [], previous = [];
  numbers.forEach((number, index) => {
    if (number < 0) return;
    let low = 0, high = ends.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (numbers[ends[middle]] < number) low = middle + 1; else high = middle;
    }
    previous[index] = ends[low - 1];
    ends[low] = index;
  });
  const chosen = new Set();
  for (let index = ends.at(-1); index !== undefined; index = previous[index]) chosen.add(index);
  return chosen;
}

// Pairs the lines that are still single and have the same key, in order.
function pairBy(keyOf, before, after, partners, onlyUnique = false) {
  const taken = new Set(partners), waiting = new Map(), wanted = new Map();
  for (let index = before.length - 1; index >= 0; index--) {
    const key = taken.has(index) ? undefined : keyOf(before[index]);
    if (key === undefined) continue;
    if (!waiting.has(key)) waiting.set(key, []);
    waiting.get(key).push(index);
  }
  const keys = after.map((line, index) => partners[index] < 0 ? keyOf(line) : undefined);
  for (const key of keys) wanted.set(key, (wanted.get(key) ?? 0) + 1);
  keys.forEach((key, index) => {
    const candidates = waiting.get(key);
    if (!candidates?.length || (onlyUnique && candidates.length + wanted.get(key) > 2)) return;
    partners[index] = candidates.pop();
  });
}

// A line that occurs twice belongs with the pair beside it.
function pairNeighbours(before, after, partners) {
  const taken = new Set(partners);
  const extend = (index, old) => {
    if (partners[index] >= 0 || taken.has(old) || before[old] !== after[index]) return;
    partners[index] = old;
    taken.add(old);
  };
  for (let index = 0; index < after.length; index++) {
    if (index === 0 || partners[index - 1] >= 0) extend(index, index ? partners[index - 1] + 1 : 0);
  }
  for (let index = after.length - 2; index >= 0; index--) {
    if (partners[index + 1] > 0) extend(index, partners[index + 1] - 1);
  }
}

const definedBy = line => line.match(/^\s*(?:(%[\w.$-]+)[^="]* = |(\^[\w.$-]+)[(:])/)?.slice(1).join("");

// The rows to show: {text, mark, old}, with each removed line where it stood.
function changes(before, after) {
  const partners = after.map(() => -1);
  pairBy(line => line, before, after, partners, true);
  pairNeighbours(before, after, partners);
  pairBy(line => line, before, after, partners);
  pairBy(definedBy, before, after, partners);
  const inOrder = longestIncreasing(partners), paired = new Set(partners), rows = [];
  let passed = 0;
  const showRemoved = () => {
    for (; passed < before.length && !paired.has(passed); passed++) {
      rows.push({text: before[passed], mark: "removed"});
    }
  };
  const passTo = end => {
    while (showRemoved(), passed < end) passed++;
  };
  showRemoved();
  after.forEach((text, index) => {
    const old = before[partners[index]], stayed = inOrder.has(index);
    if (stayed) passTo(partners[index]);
    const mark = old === undefined ? "added" : old !== text ? "changed" : stayed ? "" : "moved";
    rows.push({text, mark, old});
    if (stayed) passTo(partners[index] + 1);
  });
  passTo(before.length);
  return rows;
}
