// SPDX-License-Identifier: MIT
// Zoom and search for the flame graphs. A frame's x and w are fractions of its whole graph.
const graphs = [...document.querySelectorAll('.flame')];
const search = document.querySelector('input');
const extent = frame => [+frame.dataset.x, +frame.dataset.w, +frame.dataset.depth];
// The short name, and the full one with which the title starts.
const names = frame => frame.textContent + '\n' + frame.title.slice(0, frame.title.lastIndexOf(': '));
// Widens the target to the whole graph. Its callers stay, and frames beside it are hidden.
function zoom(graph, target) {
  const [left, width, level] = extent(target);
  for (const frame of graph.children) {
    const [x, w, depth] = extent(frame), above = depth < level;
    frame.hidden = Math.min(x + w, left + width) - Math.max(x, left) < 1e-7;
    frame.classList.toggle('above', above);
    frame.style.left = (above ? 0 : 100 * (x - left) / width) + '%';
    frame.style.width = (above ? 100 : 100 * w / width) + '%';
  }
}
// Marks the frames whose names hold the text. Their share counts nested matches only once.
function find(graph, text) {
  const found = [];
  for (const frame of graph.children)
    if (frame.classList.toggle('found', text !== '' && frame.dataset.depth > 0 &&
        names(frame).toLowerCase().includes(text)))
      found.push(extent(frame));
  let end = 0, share = 0;
  for (const [x, w] of found.sort((a, b) => a[0] - b[0])) {
    share += Math.max(x + w - Math.max(x, end), 0);
    end = Math.max(end, x + w);
  }
  graph.parentNode.querySelector('output').value =
    text && `${(100 * share).toFixed(1)}% matched`;
}
for (const graph of graphs)
  graph.onclick = event => event.target !== graph && zoom(graph, event.target);
search.oninput = () => graphs.forEach(g => find(g, search.value.trim().toLowerCase()));
onkeydown = event => event.key === 'Escape' && graphs.forEach(g => zoom(g, g.children[0]));
