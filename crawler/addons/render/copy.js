// The finished DOM as HTML. Where a script has drawn a formula or a diagram, the copy has the source it was drawn from.

var SOURCE_CLASS = /(^|\s)(lang(uage)?-)?(mermaid|plantuml|graphviz|nomnoml|wavedrom|math|tex|latex|arithmatex)(\s|$)/;
var TEX = /\\\([^]+\\\)|\\\[[^]+\\\]|\$[^]+\$|\\begin\{/;
var FORMULA = "mjx-container, .katex", DRAWING = FORMULA + ", svg, canvas, img";

var shadowRootOf = new WeakMap(); // closed ones too
var sourceClassOf = new WeakMap(); // A script may take the class off before it draws.
var replacedSource = new WeakMap(); // for a node that took a source's place: the nodes to copy instead
var innerSource = new WeakMap(); // for an element that was drawn into: the children that it had

function holds(node, selector) {
  var shadow = shadowRootOf.get(node);
  return node.nodeType === 1 &&
    !!(node.matches(selector) || node.querySelector(selector) || (shadow && shadow.querySelector(selector)));
}

function isMarkedAsSource(node) {
  return !!node && node.nodeType === 1 && (sourceClassOf.has(node) || SOURCE_CLASS.test(node.getAttribute("class")));
}

function isUndrawn(node) {
  return !holds(node, DRAWING) && !PLACEHOLDER.test(node.textContent);
}

function noteChange(change) {
  var target = change.target;
  if (change.type === "attributes") {
    if (SOURCE_CLASS.test(change.oldValue) && !sourceClassOf.has(target)) sourceClassOf.set(target, change.oldValue);
    return;
  }
  if (!change.removedNodes.length) return;
  var removed = [].slice.call(change.removedNodes), added = [].slice.call(change.addedNodes), first = removed[0];
  if (removed.length === 1 && added.length) {
    var isTex = first.nodeType === 3 && TEX.test(first.data) && added.some(function (node) { return holds(node, FORMULA); });
    var isBlock = isMarkedAsSource(first) || (first.localName === "pre" && isMarkedAsSource(first.firstElementChild));
    if (isTex || (isBlock && isUndrawn(first))) {
      added.forEach(function (node, index) { replacedSource.set(node, index ? [] : removed); });
      return;
    }
  }
  var hasText = removed.some(function (node) { return node.textContent.trim(); });
  var isPlain = removed.every(function (node) { return node.nodeType === 3 || /^(code|pre|br)$/.test(node.localName); });
  if (isMarkedAsSource(target) && hasText && isPlain && removed.every(isUndrawn)) innerSource.set(target, removed);
}

var drawingObserver = new MutationObserver(function (changes) { changes.forEach(noteChange); });

function watchDrawings(root) {
  drawingObserver.observe(root, { childList: true, subtree: true, attributeFilter: ["class"], attributeOldValue: true });
}

function shownChildren(node) {
  if (innerSource.has(node) && holds(node, DRAWING)) return innerSource.get(node);
  var assigned = node.assignedNodes ? node.assignedNodes() : [];
  return assigned.length ? assigned : withLostRows(node, (shadowRootOf.get(node) || node.shadowRoot || node).childNodes);
}

// The copy goes into a document that loads and runs nothing. Shadow trees take their place in it as they are shown.
function copyInto(parent, node, isInShadow) {
  if (node.localName === "noscript" || (isInShadow && node.localName === "style")) return;
  var inert = parent.ownerDocument, isSlot = isInShadow && node.localName === "slot";
  var copy = isSlot ? parent : parent.appendChild(inert.importNode(node, node.localName === "template"));
  var shadow = shadowRootOf.get(node) || node.shadowRoot;
  if (sourceClassOf.has(node)) copy.setAttribute("class", sourceClassOf.get(node));
  if (controlOf.has(node)) controlOf.get(node).copies.push(copy);
  if (node.nodeType === 1 && !isSlot) keepLook(node, copy, shadow);
  [].forEach.call(shownChildren(node), function (child) {
    var source = replacedSource.get(child);
    var isReplaced = source && !source.some(function (original) { return document.contains(original); });
    (isReplaced ? source : [child]).forEach(function (each) { copyInto(copy, each, isInShadow || !!shadow); });
  });
}

var inertDocument = null;

function inertElement() {
  inertDocument = inertDocument || document.implementation.createHTMLDocument("");
  return inertDocument.createElement("div");
}

function inertCopy(node) {
  var holder = inertElement();
  copyInto(holder, node, false);
  return holder.firstChild;
}

function copyPage() {
  findLostRows();
  findOverlays();
  return inertCopy(document.documentElement);
}

function serialize(root) {
  var head = root.querySelector("head") || root;
  addStyles(head);
  [].forEach.call(root.querySelectorAll("meta"), function (meta) {
    if (meta.hasAttribute("charset") || /^content-type$/i.test(meta.httpEquiv)) meta.parentNode.removeChild(meta);
  });
  head.insertBefore(inertDocument.createElement("meta"), head.firstChild).setAttribute("charset", "utf-8");
  return (document.doctype ? "<!DOCTYPE html>" : "") + root.outerHTML;
}
