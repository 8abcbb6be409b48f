// Scrolls a page that loads more as it is scrolled, and keeps the rows that a virtual list drops.

var MOST_SCROLL_STEPS = 60, MOST_SCROLL_LOADS = 10, MOST_VIRTUAL_SCREENS = 300;
var FEWEST_ROWS = 3, MOST_WATCHED = 100, STEPS_TO_BOTTOM = 20;
var SMALLEST_PANE = 1 / 8; // of the window's height

var watched = []; // what the page listens to for scrolling
var scroll = { isWanted: false, isVirtual: false, hasLeapt: false, steps: 0, loads: 0, frames: 0, bottom: null };
var firstUrl = null; // A feed may rewrite the URL as it goes.

// Only pages that listen for scrolling are scrolled.

function watchListeners() {
  wrap(EventTarget.prototype, "addEventListener", function (add, args) {
    if (args[0] === "scroll") watched.push(this);
    if (args[0] === "click" && this instanceof Element) hearsClicks.set(this, true);
    return add.apply(this, args);
  });
  wrap(window.IntersectionObserver && IntersectionObserver.prototype, "observe", function (watch, args) {
    var element = args[0];
    // Frameworks watch a link to prefetch its page.
    if (element instanceof Element && isLink(element) && element.textContent.trim()) return;
    watched.push(element);
    scroll.isWanted = true;
    watch.apply(this, args);
  });
}

function scroller() {
  var handled = [].filter.call(document.querySelectorAll("div, ul, ol, main, section"), function (box) { return box.onscroll; });
  var heard = handled.concat(watched.slice(0, MOST_WATCHED));
  for (var i = 0; i < heard.length; i++) {
    for (var box = heard[i]; box instanceof Element && box !== document.body; box = box.parentElement) {
      var isPane = box.clientHeight > window.innerHeight * SMALLEST_PANE && box.scrollHeight > box.clientHeight;
      if (isPane && /auto|scroll/.test(getComputedStyle(box).overflowY)) return box;
    }
  }
  // React listens at its root on every page, so an element's listener alone says nothing.
  var isHeard = scroll.isWanted || window.onscroll || document.onscroll ||
    watched.some(function (target) { return !(target instanceof Element); });
  return isHeard ? document.scrollingElement || document.body : null;
}

// False once there is nowhere left to go.
function scrollOn() {
  var box = scroller();
  if (!box) return false;
  var view = Math.min(box.clientHeight, window.innerHeight), left = box.scrollHeight - box.scrollTop - view;
  if (scroll.steps || left > 1) noteRows(box, view);
  scroll.isVirtual = scroll.isVirtual || findLostRows() >= FEWEST_ROWS;
  var step = scroll.isVirtual || !scroll.steps ? view : Math.max(view, left / STEPS_TO_BOTTOM);
  if (scroll.isVirtual && scroll.hasLeapt) { // Start again, for the rows that the long steps have passed over.
    step = -box.scrollTop;
  } else {
    if (scroll.bottom === box.scrollHeight || (left <= 1 && scroll.steps)) return false;
    var hasLoadedEnough = scroll.bottom !== null && ++scroll.loads >= MOST_SCROLL_LOADS;
    if (hasLoadedEnough || scroll.steps >= (scroll.isVirtual ? MOST_VIRTUAL_SCREENS : MOST_SCROLL_STEPS)) {
      unreached.limit = true;
      return false;
    }
  }
  firstUrl = firstUrl || location.href;
  scroll.bottom = step >= left ? box.scrollHeight : null;
  scroll.hasLeapt = step > view;
  scroll.steps++;
  box.style.scrollBehavior = "auto";
  box.scrollTop += step;
  box.style.scrollBehavior = "";
  awaitEffect();
  // Listeners and observers are told in the next frame. A virtual list that has drawn its rows by then needs no wait.
  scroll.frames = 2;
  nextFrame(function count() {
    if (--scroll.frames) nextFrame(count);
    else if (scroll.isVirtual && scroll.bottom === null && !isOver && noteRows(box, view)) scrollOn();
  });
  return true;
}

// Virtual lists. A row is known by its content and by its offset from the top of the scrolled content.

var lists = {}; // by the path of the rows' parent, which a script may replace with another element
var lostRows = new WeakMap();
var scrolledBox = null;

function pathOf(element) {
  var parent = element.parentElement;
  return parent ? pathOf(parent) + "/" + [].indexOf.call(parent.children, element) : "";
}

function rowsOf(parent) {
  var isPage = scrolledBox === (document.scrollingElement || document.body);
  var offset = scrolledBox.scrollTop - (isPage ? 0 : scrolledBox.getBoundingClientRect().top);
  return [].map.call(parent.children, function (node) {
    var box = node.getBoundingClientRect(), link = node.querySelector("a[href]") || node;
    var key = node.textContent.trim() + (link.getAttribute("href") || "");
    return { node: node, key: key, top: box.top + offset, height: box.height };
  }).filter(function (row) { return row.key && row.height && !isPlaceholder(row.key); });
}

// Keeps a copy of each row in view. True if new rows fill the view.
function noteRows(box, view) {
  var top = box.scrollTop, isFilled = false;
  scrolledBox = box;
  [box].concat([].slice.call(box.querySelectorAll("div, ul, ol, tbody, table, section, main, body"))).forEach(function (parent) {
    if (parent.childElementCount < FEWEST_ROWS) return;
    var shown = rowsOf(parent).filter(function (row) {
      return row.height < view && row.top + row.height > top && row.top < top + view;
    });
    if (!shown.length) return;
    var path = pathOf(parent), list = lists[path] = lists[path] || { rows: Object.create(null) }, covered = 0;
    list.parent = parent;
    shown.forEach(function (row) {
      if (list.rows[row.key]) return;
      list.rows[row.key] = { node: inertCopy(row.node), key: row.key, top: row.top, height: row.height };
      covered = Math.max(covered, row.top + 2 * row.height);
    });
    isFilled = isFilled || covered >= top + view;
  });
  return isFilled;
}

// A row is lost if it was removed and its place is empty. A row that was replaced, as in a ticker, is not lost.
function findLostRows() {
  var count = 0;
  lostRows = new WeakMap();
  Object.keys(lists).forEach(function (path) {
    var list = lists[path], present = rowsOf(list.parent);
    var lost = Object.keys(list.rows).map(function (key) { return list.rows[key]; }).filter(function (row) {
      return !present.some(function (other) { return other.key === row.key || Math.abs(other.top - row.top) < row.height / 2; });
    });
    if (lost.length < FEWEST_ROWS || !present.length) return;
    lostRows.set(list.parent, lost.concat(present).sort(function (a, b) { return a.top - b.top; }));
    count += lost.length;
  });
  return count;
}

function withLostRows(parent, children) {
  return lostRows.has(parent) ? lostRows.get(parent).map(function (row) { return row.node; }) : children;
}
