// Gathers what presses show into one copy of the page: rows join their list, and panels stand one after another.

var UNDIVIDED = "p, li, tr, h1, h2, h3, h4, h5, h6, a, pre, button, svg";
var SHORT_LINE = 40;

var keptPage = null; // the copy, from the first press on

function contentOf(node) {
  if (node.nodeType !== 1) return node.nodeType === 3 ? node.data.trim() : "";
  if (node.matches("script, style, [data-overlay]")) return "";
  var targets = [node].concat([].slice.call(node.querySelectorAll("a, img"))).map(function (element) {
    return element.getAttribute("href") || element.getAttribute("src") || "";
  });
  return node.textContent.trim() + targets.join("");
}

function placeOf(node) {
  return node.nodeType === 1 ? [kindOf(node), node.id, node.getAttribute("aria-labelledby")].join() : "text";
}

function isDivisible(node) {
  return node.nodeType === 1 && !node.matches(UNDIVIDED) && (node.childElementCount > 0 || !node.textContent.trim());
}

// Whether `fresh` should replace `old`: a counter with new figures, or the whole of a text that was cut short.
function isUpdate(old, fresh) {
  if (old.nodeType === 1 && holds(old, "a, li, tr")) return false;
  var before = old.textContent.trim(), after = fresh.textContent.trim();
  if (before.length > SHORT_LINE) return after.indexOf(before.slice(0, -SHORT_LINE / 4)) === 0;
  return before.replace(/\d/g, "") === after.replace(/\d/g, "");
}

// What `fresh` has and `kept` lacks, each with its place in `kept`. `mayUpdate` is false for tabs, whose figures all stay.
function findAdditions(kept, fresh, mayUpdate) {
  var twins = Object.create(null), old = Object.create(null), added = Object.create(null), additions = [];
  function file(table, key, node) { (table[key] = table[key] || []).push(node); }
  [].forEach.call(kept.childNodes, function (node) { file(twins, contentOf(node), node); });
  var pairs = [].map.call(fresh.childNodes, function (node) {
    var content = contentOf(node);
    return content ? { node: node, twin: (twins[content] || []).shift() } : null;
  }).filter(Boolean);
  Object.keys(twins).forEach(function (content) {
    twins[content].forEach(function (node) { if (content || node.nodeType === 1) file(old, placeOf(node), node); });
  });
  pairs.forEach(function (pair) { if (!pair.twin) file(added, placeOf(pair.node), pair.node); });
  var next = null;
  pairs.reverse().forEach(function (pair) {
    if (pair.twin) return (next = pair.twin);
    var node = pair.node, place = placeOf(node), rivals = old[place] || [];
    if (rivals.length > 1) rivals = rivals.filter(contentOf);
    var earlier = rivals.length === 1 && added[place].length === 1 && rivals[0];
    if (earlier && isDivisible(earlier) && isDivisible(node)) {
      additions = additions.concat(findAdditions(earlier, node, mayUpdate).reverse());
      next = earlier;
    } else if (earlier && mayUpdate && isUpdate(earlier, node)) {
      additions.push({ parent: kept, node: node, next: (next = earlier), replaces: earlier });
    } else {
      additions.push({ parent: kept, node: node, next: next });
    }
  });
  return additions.reverse();
}

function add(addition) {
  addition.parent.insertBefore(addition.node, addition.next);
  if (addition.replaces) addition.parent.removeChild(addition.replaces);
}

// Writes into the copy where each press led. A card becomes a link. A button stays a button with an `onclick`,
// so that the crawl still judges its address as a possible action.
function withAddresses(page) {
  Object.keys(controls).forEach(function (key) {
    var control = controls[key], address = control.address;
    (address ? control.copies : []).forEach(function (copy) {
      var text = firstText(copy.querySelector("h1, h2, h3, h4") || copy);
      if (control.kind === "card" && text && !text.parentNode.closest("a")) {
        var link = text.parentNode.insertBefore(copy.ownerDocument.createElement("a"), text);
        link.setAttribute("href", address);
        link.appendChild(text);
      } else {
        var quoted = address.replace(/['`\\{"]/g, function (sign) { return "%" + sign.charCodeAt(0).toString(16); });
        copy.setAttribute("onclick", "location.href='" + quoted + "'");
      }
    });
  });
  return page;
}

function firstText(node) {
  if (node.nodeType === 3) return node.data.trim() ? node : null;
  if (/^(script|style)$/.test(node.localName)) return null;
  return [].reduce.call(shownChildren(node), function (found, child) { return found || firstText(child); }, null);
}
