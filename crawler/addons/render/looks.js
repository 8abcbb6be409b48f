// Lets the copy look right with no scripts, as in a mirror: its styles are written out, and nothing covers it.

var DIALOGS = "dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]";
var SMALLEST_VEIL = 0.9; // of the window's width and height
var DEEPEST_BANNER = 4, LONGEST_NOTICE = 3000, SHORTEST_NOTICE = 40, MOST_NOTICE_LINKS = 6;
// While a dialog is open, scripts lock the page behind it.
var UNCOVERED = "[data-overlay] { display: none !important }\n" +
  "html, body { overflow: visible !important; pointer-events: auto !important }";

var overlays = [];
var shadowStyles = []; // the distinct ones; a host's `data-shadow` is its index
var hasOverlay = false;

// Dialogs, notices fixed to the window, and the backdrops (veils) behind them, unless they hold the page's content.
function findOverlays() {
  var notices = [], veils = [];
  function findFixed(parent, depth) {
    [].forEach.call(parent.children, function (element) {
      if (/^(script|style|svg|nav|header|main|article|p|ul|table)$/.test(element.localName)) return;
      var isFixed = getComputedStyle(element).position === "fixed";
      if (isFixed && isNotice(element)) notices.push(element);
      else if (isFixed && isVeil(element)) veils.push(element);
      else if (depth < DEEPEST_BANNER) findFixed(element, depth + 1);
    });
  }
  (document.body ? [document.body] : []).concat(shadowRoots).forEach(function (root) {
    notices.push.apply(notices, root.querySelectorAll(DIALOGS));
    if (!root.host || root.host.parentNode === document.body) findFixed(root, 1);
  });
  notices = notices.filter(function (notice) {
    var asksForChoice = notice.matches(DIALOGS) && notice.querySelectorAll("button").length > 1;
    var isContent = holds(notice, "main, article") || (notice.textContent.length > LONGEST_NOTICE && !asksForChoice);
    return !isContent && notice.getClientRects().length > 0;
  });
  overlays = notices.length ? notices.concat(veils) : [];
}

function isNotice(element) {
  return element.textContent.trim().length >= SHORTEST_NOTICE && holds(element, BUTTONS) &&
    !holds(element, "h1, nav, table") && element.querySelectorAll("a[href]").length < MOST_NOTICE_LINKS;
}

function isVeil(element) {
  var box = element.getBoundingClientRect();
  return !element.childElementCount && box.width > innerWidth * SMALLEST_VEIL && box.height > innerHeight * SMALLEST_VEIL;
}

function isInOverlay(element) {
  return overlays.some(function (overlay) { return overlay.contains(element); });
}

function keepLook(element, copy, shadow) {
  if (overlays.length) {
    hasOverlay = true;
    if (overlays.indexOf(element) >= 0) copy.setAttribute("data-overlay", "");
    if (element.getAttribute("aria-hidden") === "true" && holds(element, "main, article, h1")) copy.removeAttribute("aria-hidden");
  }
  copy.removeAttribute("inert");
  // CSS-in-JS libraries add rules to the sheet of an empty <style>, where outerHTML would miss them.
  if (element.localName === "style" && !element.firstChild && element.sheet) copy.textContent = rulesOf(element.sheet);
  if (!shadow) return;
  var sheets = [].map.call(shadow.querySelectorAll("style"), function (style) { return style.sheet; });
  var css = sheets.concat([].slice.call(shadow.adoptedStyleSheets || [])).filter(Boolean).map(rulesOf).join("\n");
  if (shadowStyles.indexOf(css) < 0) shadowStyles.push(css);
  copy.setAttribute("data-shadow", shadowStyles.indexOf(css));
}

function rulesOf(sheet) {
  return [].map.call(sheet.cssRules, function (rule) { return rule.cssText; }).join("\n").replace(/<\//g, "<\\/");
}

// A shadow tree's rules hold from its host down to the next host.
function scoped(css, index) {
  var rules = css.replace(/:host\(/g, ":scope:is(").replace(/:host(?![\w-])/g, ":scope")
    .replace(/(?:slot(?:\[[^\]]*\])?)?::slotted\(/g, " :is(");
  return css && '@scope ([data-shadow="' + index + '"]) to ([data-shadow] > *) {\n' + rules + "\n}";
}

function addStyles(head) {
  var styles = [].map.call(document.adoptedStyleSheets || [], rulesOf).concat(shadowStyles.map(scoped), hasOverlay && UNCOVERED);
  var css = styles.filter(Boolean).join("\n");
  if (css) head.appendChild(head.ownerDocument.createElement("style")).textContent = css;
}
