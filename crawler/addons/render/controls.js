// Finds what a reader could press to see more, by its place in the page:
//   more   a button after a list           pager  a numbered button       tab   one whose panel is not there yet
//   card   a card or row that hears clicks button one inside such an item menu  an item of a menu that is no link
// A press gets more access to the network the surer it is that the control only reads.

var GUARDED = -1, LISTS_ONLY = -2, BLOCKED = -3; // as `Access` in presses.py
var BUTTONS = "button, a, input[type=button], [role=button], [role=tab]";
var NOT_PRESSED = "script, style, svg, pre, select, textarea, label, summary, dialog, [role=dialog], [contenteditable], " +
  "[aria-haspopup], [aria-pressed], [aria-checked], [role=listbox], [role=toolbar], " +
  "[hx-get][hx-push-url=true]"; // The crawl reads this as a link.
var TAB_NAME = /(^|[\s_-])tabs?($|[\s_-])/i, PAGER_NAME = /pagin|pager/i;
var LONGEST_LABEL = 40, SHORTEST_ITEM = 10, MOST_BUTTONS_AFTER_LIST = 4;
var ENOUGH_TEXT = 100; // characters; a pager has fewer

var hearsClicks = new WeakMap();
var shownParent = new WeakMap(); // across shadow trees
var controls = Object.create(null); // by a key that stays the same when a script draws the control anew
var controlOf = new WeakMap();

function isLink(element) {
  var href = element.localName === "a" && element.getAttribute("href");
  return !!href && !/^(#(?![\/!].)|javascript:)/i.test(href);
}

function shownElements(parent) {
  return [].filter.call(shownChildren(parent), function (node) { return node.nodeType === 1 && node.ownerDocument === document; });
}

// It stops soon after ENOUGH_TEXT.
function textOf(node) {
  if (node.nodeType === 3) return node.data;
  if (/^(script|style)$/.test(node.localName)) return "";
  var text = node.localName === "input" ? node.value : "", children = shownChildren(node);
  for (var i = 0; i < children.length && text.length < ENOUGH_TEXT; i++) text += textOf(children[i]);
  return text.replace(/\s+/g, " ");
}

// The element and `count` of its ancestors, the nearest first.
function around(element, count) {
  var parent = count > 0 && shownParent.get(element);
  return [element].concat(parent ? around(parent, count - 1) : []);
}

function isNamed(element, pattern) {
  return pattern.test([element.localName, element.getAttribute("class"), element.getAttribute("aria-label")].join(" "));
}

function kindOf(element) {
  return element.localName + "." + (element.getAttribute("class") || "").split(" ")[0];
}

function isRepeated(element) {
  function first(parent) { return parent.firstElementChild && parent.firstElementChild.localName; }
  return [element.previousElementSibling, element.nextElementSibling].some(function (other) {
    return other && kindOf(other) === kindOf(element) && first(other) === first(element);
  });
}

function isList(elements) {
  return elements.filter(function (element) {
    var leadsOn = element.onclick || hearsClicks.has(element) || holds(element, "a[href], tr, h2, h3, h4, [role=link]");
    return leadsOn && isRepeated(element) && textOf(element).trim().length >= SHORTEST_ITEM;
  }).length >= 2;
}

function holdsList(element, depth) {
  var children = shownElements(element);
  return isList(children) || (depth > 0 && children.slice(-2).some(function (child) { return holdsList(child, depth - 1); }));
}

function followsList(element) {
  return around(element, 3).some(function (part) {
    var siblings = shownParent.has(part) ? shownElements(shownParent.get(part)) : [];
    var before = siblings.slice(0, siblings.indexOf(part)).slice(-4);
    return isList(before) || before.slice(-2).some(function (other) { return !other.matches("nav, header") && holdsList(other, 3); });
  });
}

// Each element that may answer a click, and whether it stands in the page's frame: its header, footer or sides.
function findClickables() {
  var found = [];
  (function walk(parent, isInFrame, isInContent, isInPointer) {
    shownElements(parent).forEach(function (element) {
      if (element.matches(NOT_PRESSED) || isLink(element) || overlays.indexOf(element) >= 0) return;
      var style = getComputedStyle(element), isPointer = style.cursor === "pointer", isButton = element.matches(BUTTONS);
      if (style.display === "none") return;
      shownParent.set(element, parent);
      var isDelegated = element.matches("tr, li, article") && around(element, 2).some(hearsClicks.has, hearsClicks);
      var isClickable = isButton || isDelegated || element.onclick || hearsClicks.has(element) ||
        (isPointer && !isInPointer) || element.matches("[role=link], [class*=more]");
      if (isClickable) found.push({ element: element, isInFrame: isInFrame, isButton: isButton });
      if (isButton && element.getAttribute("role") !== "button") return;
      var isFrame = element.matches(isInContent ? "aside" : "aside, header, footer");
      walk(element, isInFrame || isFrame, isInContent || element.matches("main, article, section, li"), isPointer);
    });
  })(document.body, false, false, false);
  return found.filter(function (each) {
    var element = each.element, submits = element.form && element.type === "submit";
    return !(submits || element.disabled || element.getAttribute("aria-disabled") === "true");
  });
}

function isChosen(element) {
  return around(element, 1).some(function (part, level) {
    if (level && part.childElementCount > 1) return false;
    var state = part.getAttribute("aria-selected") || part.getAttribute("aria-current");
    return state ? state !== "false" : /(^|[\s_-])(active|selected|current)($|\s)/.test(part.getAttribute("class"));
  });
}

function rowOfTab(element) {
  var parts = around(element, 3), row = parts.filter(function (part) { return part.matches("[role=tablist]"); })[0];
  if (element.matches("[role=tab], [data-toggle=tab], [data-bs-toggle=tab]")) return row || parts[1];
  // Without roles, a row counts as tabs if a class or label says "tab" and one of its items is selected.
  return parts.slice(1, 3).filter(function (part) {
    var tabs = shownElements(part);
    return (isNamed(part, TAB_NAME) || isNamed(element, TAB_NAME)) && tabs.length > 1 && tabs.some(function (tab) {
      return isChosen(tab.querySelector(BUTTONS) || tab);
    }) && tabs.every(function (tab) { return textOf(tab).length <= LONGEST_LABEL; });
  })[0];
}

function panelsAfter(row) {
  var panels = around(row, 3).map(function (part) {
    return [].filter.call(part.querySelectorAll("[role=tabpanel], .tab-pane"), function (panel) {
      return row.compareDocumentPosition(panel) === Node.DOCUMENT_POSITION_FOLLOWING;
    });
  }).filter(function (found) { return found.length; })[0] || [];
  return panels.filter(function (panel) { return panel.parentNode === panels[0].parentNode; });
}

function lacksPanel(tab, row) {
  function isFilled(panel) { return (textOf(panel).trim() && !PLACEHOLDER.test(textOf(panel))) || holds(panel, "img"); }
  var id = tab.getAttribute("aria-controls") || (tab.getAttribute("data-bs-target") || tab.getAttribute("href") || "").slice(1);
  var panel = id && document.getElementById(id), panels = panelsAfter(row);
  if (panel && !panel.getClientRects().length) return !isFilled(panel);
  return panels.length < 2 || !panels.every(isFilled);
}

// The ancestor that also shows the previous or the next number, as a pager does.
function rowOfNumber(element, number) {
  return around(element, 3).slice(1).filter(function (box) {
    var labels = shownElements(box).map(function (child) { return textOf(child).trim(); });
    return !box.matches("tr, [role=row]") && [number - 1, number + 1].some(function (n) { return labels.indexOf(String(n)) >= 0; });
  })[0];
}

// A control's kind and access, and the group that it acts with; nothing if it is not worth a press.
function classify(found, label, moreLabel) {
  var element = found.element, near = around(element, 4), isShort = label.length <= LONGEST_LABEL, row;
  var isInMenu = found.isInFrame || around(element, 8).some(function (part) { return part.matches("nav, [role=navigation]"); });
  var isInPager = near.some(function (part) { return isNamed(part, PAGER_NAME) && textOf(part).length < ENOUGH_TEXT; });
  if (label && isShort && (row = rowOfTab(element))) {
    return found.isInFrame || [].some.call(element.querySelectorAll("a"), isLink) ? null : { kind: "tab", access: GUARDED, row: row, isDone: isChosen(element) || !lacksPanel(element, row) };
  }
  if (/^\d{1,4}$/.test(label) && (row = rowOfNumber(element, +label))) {
    var isMarked = isInPager || (isInMenu && !found.isInFrame) || holds(row, "[aria-current=page]");
    if (!(isMarked || followsList(row))) return null; // a rating, a calendar or a choice of sizes
    return { kind: "pager", access: isMarked ? GUARDED : LISTS_ONLY, row: row, isDone: isChosen(element) };
  }
  if (element.matches("[aria-expanded]")) return null;
  if (isShort && !isInMenu && moreLabel.test(label)) return { kind: "more", access: GUARDED, isLoadMore: true };
  if (isInPager) return found.isButton ? { kind: "pager", access: GUARDED, isStep: true } : null;
  var item = near.filter(isRepeated)[0], isItem = item && textOf(item).length > label.length;
  if (found.isButton && isShort && !isItem && !isInMenu && followsList(element)) {
    var isAmongFew = near[1].querySelectorAll("button").length <= MOST_BUTTONS_AFTER_LIST || !isRepeated(element);
    if (isAmongFew) return { kind: "more", access: LISTS_ONLY, isStep: true };
  }
  // A framework listens for clicks on the app's root element, which is no card.
  var isWhole = element.getBoundingClientRect().height > innerHeight || holds(element, item ? "main, nav" : "main, nav, h1");
  if (!label || isWhole || !(item || element.matches("[role=link]") || holds(element, "h2, h3, h4"))) return null;
  var kind = isInMenu ? "menu" : found.isButton && isShort ? "button" : "card";
  var place = kind === "button" && isItem ? [].indexOf.call(near[1].children, element) : "";
  return { kind: kind, access: BLOCKED, item: item, group: [kindOf(element), element.getAttribute("role"), place].join() };
}

// The controls that the page shows now, in document order.
function findControls(moreLabel) {
  var counts = Object.create(null), pagers = [];
  return (document.body ? findClickables() : []).map(function (found) {
    var element = found.element, label = textOf(element).trim(), traits = classify(found, label, moreLabel);
    if (!traits) return null;
    var panel = element.closest("[role=tabpanel]"), view = panel ? panel.getAttribute("aria-labelledby") : "";
    var name = traits.kind === "more" ? label.replace(/\d/g, "") : label || element.getAttribute("aria-label");
    var isNumber = traits.kind === "pager" && !traits.isStep;
    if (isNumber && pagers.indexOf(traits.row) < 0) pagers.push(traits.row);
    var key = [traits.kind, view, name, isNumber ? pagers.length : traits.item && textOf(traits.item)].join("|");
    key += counts[key] = (counts[key] || 0) + 1;
    var control = controls[key] = controls[key] || traits;
    control.copies = control.copies || [];
    control.presses = control.presses || 0;
    control.group = control.group || (isNumber ? view + "pager" + pagers.length : key);
    control.element = element;
    control.label = label;
    control.hasLink = holds(element, "a[href]");
    control.row = traits.row;
    control.isInPanel = !!panel;
    controlOf.set(element, control);
    return control;
  }).filter(Boolean);
}
