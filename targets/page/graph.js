// A control-flow graph in layers: each block lies below those that lead to it, and an edge that
// spans layers bends at a point in each, so that it crosses no block.

const LAYER_HEIGHT = 42, BLOCK_HEIGHT = 20, GAP = 12, MOST_POINTS = 20000;
const MOST_LAYERS_TO_SHRINK = 10;

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Reverse postorder, in which only an edge that closes a loop goes backwards.
function forwardOrder(blocks) {
  const seen = new Set(), order = [];
  for (const root of blocks) {
    if (seen.has(root)) continue;
    seen.add(root);
    const path = [[root, [...root.edges]]];
    while (path.length) {
      const next = path.at(-1)[1].pop()?.to;
      if (!next) order.push(path.pop()[0]);
      else if (!seen.has(next)) path.push([next, [...next.edges]]), seen.add(next);
    }
  }
  return order.reverse();
}

// Gives each edge its points from top to bottom, and returns the layers. Null if they are too many.
function layersOf(blocks) {
  const order = forwardOrder(blocks), layers = [];
  const place = point => (layers[point.layer] ??= []).push(point);
  order.forEach((block, position) => block.position = position);
  for (const block of order) {
    for (const edge of block.edges) {
      edge.isBack = edge.to.position <= block.position;
      if (!edge.isBack) edge.to.layer = Math.max(edge.to.layer, block.layer + 1);
    }
  }
  let count = 0;
  for (const block of order) {
    place(block);
    for (const edge of block.edges.filter(edge => edge.to !== block)) {
      const [top, bottom] = edge.isBack ? [edge.to, block] : [block, edge.to];
      edge.points = [top];
      for (let layer = top.layer + 1; layer <= bottom.layer; layer++) {
        const point = layer < bottom.layer ? {layer, width: 0, above: [], below: []} : bottom;
        if (point !== bottom) place(point);
        if (++count > MOST_POINTS) return null;
        point.above.push(edge.points.at(-1));
        edge.points.at(-1).below.push(point);
        edge.points.push(point);
      }
    }
  }
  return layers;
}

// Moves each point towards its neighbours on one side, as far as the others in its layer allow.
function settle(layer, side) {
  for (const point of layer) {
    const near = point[side];
    point.wish = near.length ? near.reduce((sum, each) => sum + each.x, 0) / near.length : point.x ?? 0;
  }
  layer.sort((first, second) => first.wish - second.wish);
  let edge = -Infinity, drift = 0;
  for (const point of layer) {
    point.x = Math.max(point.wish, edge + GAP + point.width / 2);
    edge = point.x + point.width / 2;
    drift += (point.x - point.wish) / layer.length;
  }
  for (const point of layer) point.x -= drift;
}

function drawEdge(block, edge) {
  const half = BLOCK_HEIGHT / 2, y = point => point.layer * LAYER_HEIGHT;
  let path, arrow;
  if (edge.to === block) {
    const x = block.x + block.width / 2;
    path = `M${x},${y(block) + 5} c18,10 18,-20 3,-10`;
    arrow = `${x},${y(block) - 4} ${x + 5},${y(block) - 10} ${x + 7},${y(block) - 4}`;
  } else {
    const last = edge.points.length - 1;
    // An edge meets a block on the side that it comes from, and a back edge further right.
    const xs = edge.points.map((point, index) => {
      const other = edge.points[index ? index - 1 : 1], room = point.width / 2 - 6;
      const lean = (other.x - point.x) / 4 + (edge.isBack ? 14 : 0);
      return point.width ? point.x + Math.max(-room, Math.min(room, lean)) : point.x;
    });
    path = `M${xs[0]},${y(edge.points[0]) + half}`;
    for (let index = 1; index <= last; index++) {
      const top = y(edge.points[index]) - half, middle = top - (LAYER_HEIGHT - BLOCK_HEIGHT) / 2;
      path += ` C${xs[index - 1]},${middle} ${xs[index]},${middle - 4} ${xs[index]},${top}`;
      if (index < last) path += ` v${BLOCK_HEIGHT}`;
    }
    const x = edge.isBack ? xs[0] : xs[last], tip = y(edge.to) + (edge.isBack ? half : -half);
    const base = tip + (edge.isBack ? 6 : -6);
    arrow = `${x},${tip} ${x - 3.5},${base} ${x + 3.5},${base}`;
  }
  return svgElement("g", {class: `edge ${edge.kind} ${edge.isBack ? "back" : ""}`},
    svgElement("path", {d: path}), svgElement("polygon", {points: arrow}));
}

function drawBlock(block) {
  const y = block.layer * LAYER_HEIGHT, {x, width} = block;
  return svgElement("g", {class: block.edges.length ? "node" : "node exit", "data-key": block.name},
    svgElement("title", {}, `${block.size} ops`),
    svgElement("rect", {x: x - width / 2, y: y - BLOCK_HEIGHT / 2, width, height: BLOCK_HEIGHT, rx: 5}),
    svgElement("text", {x, y: y + 4}, block.name));
}

function drawGraph(graph) {
  const blocks = graph.map(([name, size]) => (
    {name, size, width: 16 + 7 * name.length, layer: 0, above: [], below: []}));
  graph.forEach(([, , edges], position) => {
    blocks[position].edges = edges.map(([target, kind]) => ({to: blocks[target], kind}));
  });
  const layers = layersOf(blocks);
  if (!layers) return `This graph of ${blocks.length} blocks is too large to draw.`;
  for (let round = 0; round < 4; round++) {
    for (const layer of layers) settle(layer, "above");
    if (round < 3) for (const layer of [...layers].reverse()) settle(layer, "below");
  }
  const points = layers.flat();
  const left = Math.min(...points.map(point => point.x - point.width / 2)) - 24;
  const width = Math.max(...points.map(point => point.x + point.width / 2)) + 24 - left;
  const height = layers.length * LAYER_HEIGHT;
  const drawing = svgElement("svg", {width, height, viewBox: `${left} ${-LAYER_HEIGHT / 2} ${width} ${height}`});
  drawing.classList.toggle("small", layers.length <= MOST_LAYERS_TO_SHRINK && width < 700);
  for (const block of blocks) drawing.append(...block.edges.map(edge => drawEdge(block, edge)));
  for (const block of blocks) drawing.append(drawBlock(block));
  return drawing;
}
