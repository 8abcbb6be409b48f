// Runs before a page's own scripts, tells when its content has settled, and hands over the finished DOM.
// The crawler calls `__siteCrawler.poll` for as long as that returns a number: the ms to wait before the next call or,
// below zero, the access to the network that the next press needs.
// It shares one scope with the other scripts in `page_script`. All are ES5, for Splash's old WebKit.

// How long nothing must happen, in ms: the less there is to read, the likelier it is that more will come.
var QUIET = { full: 50, thin: 250, blank: 1000, loading: 3000 };
// And for how many turns of the page's event loop, since on a busy machine time alone shows little.
var QUIET_TURNS = { full: 2, thin: 4, blank: 8, loading: 16 };
// How long timers and requests may go on while the content stays the same.
var PATIENCE = { full: 5000, thin: 10000, blank: Infinity };
var PATIENCE_WHEN_RESTLESS = 500; // once a page has used it up, or each scroll and press would cost it again
var LONGEST_GROWTH = 6000; // of a page that is full already, such as a ticker
var FULL_AT = 150; // characters that scripts have added
var PLACEHOLDER = /^\W*(\w+ ){0,2}(loading|please wait|wird geladen|chargement|cargando)\b[\w ]{0,20}\W*$/i;
var LONGEST_PLACEHOLDER = 50; // characters
var NARROWEST_SKELETON = 100; // px; a narrower one is a blinking dot or an avatar
var SKELETONS = "[aria-busy=true], [class*=keleton], [class*=shimmer], .animate-pulse, .placeholder-glow";

var started = now(), changedAt = started, touchedAt = started, fullAt = null;
var isReady = false, isDirty = true, isOver = false;
var shadowRoots = [], shapesSeen = {}, shape = "";
var characters = 0, showsPlaceholder = false, quietTurns = 0, quietSince = 0;

// What the page shows

var observer = new MutationObserver(function () {
  isDirty = true;
  touchedAt = now();
});

function observe(root) {
  observer.observe(root, { childList: true, characterData: true, subtree: true });
}

function measure() {
  var letters = 0, links = 0;
  isDirty = showsPlaceholder = false;
  characters = 0;
  findOverlays();
  [document.body || document].concat(shadowRoots).forEach(function (root) {
    var walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT, null, false);
    while (walker.nextNode()) {
      var text = walker.currentNode.data.trim(), parent = walker.currentNode.parentElement;
      if (!text || (parent && /^(script|style|noscript)$/.test(parent.localName))) continue;
      letters += text.replace(/\d/g, "").length; // Without digits, so that a clock is no change.
      if (isPlaceholder(text)) showsPlaceholder = showsPlaceholder || isInView(parent);
      else if (!parent || !(parent.closest("a, nav, footer, dialog, [role=dialog]") || isInOverlay(parent))) characters += text.length;
    }
    showsPlaceholder = showsPlaceholder || [].some.call(root.querySelectorAll(SKELETONS), isSkeleton);
    links += root.querySelectorAll("a[href]").length;
  });
  shape = letters + " " + links;
  if (!shapesSeen[shape]) { // A carousel that returns to an earlier slide is no change either.
    shapesSeen[shape] = true;
    idleRuns = {};
    changedAt = now();
    activeAt = Math.max(activeAt, touchedAt);
  }
}

function isPlaceholder(text) {
  return text.length < LONGEST_PLACEHOLDER && PLACEHOLDER.test(text);
}

function isInView(element) {
  var box = element && element.getBoundingClientRect();
  return !box || (box.height > 0 && box.top < window.innerHeight);
}

function isSkeleton(element) {
  var box = element.getBoundingClientRect();
  return box.width > NARROWEST_SKELETON && box.top < window.innerHeight && !element.textContent.trim();
}

function stateOf(known) {
  if (!characters) return "blank";
  return characters >= known + FULL_AT && !showsPlaceholder ? "full" : "thin";
}

// The page has been scrolled or pressed, and is given time to answer.
function awaitEffect() {
  activeAt = changedAt = now();
  fullAt = null;
}

function isMainBusy() {
  return [].some.call(document.querySelectorAll("[aria-busy=true]"), function (part) {
    return holds(part, "main, [role=main]") || part.matches("main > :only-child");
  });
}

function finish(largest, isLoading) {
  isOver = true;
  sockets.forEach(function (socket) { socket.close(); });
  var html = serialize(keptPage ? withAddresses(keptPage) : copyPage());
  forgetStorage();
  return { url: firstUrl || location.href, html: html.length > largest ? null : html, unreached: unreached, isLoading: isLoading };
}

// So that the next page in this tab does not see what this one has stored.
function forgetStorage() {
  try {
    localStorage.clear();
    sessionStorage.clear();
    Storage.prototype.setItem = function () {};
  } catch (denied) { /* The page has no storage. */ }
}

// `news` has the URLs of the requests that are `pending` or `longPolls`, and of those that have `ended` or `failed`
// since the last call; `isQueued` if one waits for its host's pace; and the `access` that is in force.
// `limits` has `known`, the length of the text that needed no script, `time` in ms, `size`, `button`, the pattern
// for the label of "load more", and the `kinds` of control and the `accesses` that presses may use.
function poll(news, limits) {
  if (isOver) return 0; // The tab's next page has yet to take over.
  news.ended.forEach(noteEnd);
  notePressNews(news);
  if (news.isQueued) awaitEffect();
  if (isDirty) measure();
  var isBare = characters < limits.known + FULL_AT, isBusy = isMainBusy();
  var isLoading = !keptPage && isBare && (isBusy || (showsPlaceholder && awaitsRequest(news, false)));
  if (now() - started > limits.time) {
    if (scroll.isVirtual || keptPage) unreached.limit = true;
    return finish(limits.size, isLoading);
  }
  if (!(isReady || document.readyState === "complete") || scroll.frames || !hasHadTurn()) return 0;
  if (upcoming) return pressOn(limits);
  if (isBlocked(press)) {
    if (mayYetLead(news)) return 0;
  } else {
    var wait = timeToSettle(news, stateOf(limits.known), isBare, isBusy);
    if (wait !== null) return wait;
    if (scrollOn()) return 0;
  }
  var next = isLoading ? null : pressOn(limits);
  return next === null ? finish(limits.size, isLoading) : next;
}

// In ms, as far as it is known; null once the page has settled.
function timeToSettle(news, state, isBare, isBusy) {
  if (press && press.isUnanswered && now() - changedAt < PATIENCE.thin) {
    activeAt = now();
    return 1;
  }
  if (state === "full") fullAt = fullAt || now();
  if (now() - changedAt > PATIENCE[state] || (fullAt && now() - fullAt > LONGEST_GROWTH)) {
    PATIENCE.full = PATIENCE_WHEN_RESTLESS;
    return null;
  }
  var waiting = waitingTime(news, state) || +isBusy;
  if (waiting) activeAt = now();
  var quiet = now() - activeAt, stage = showsPlaceholder ? (isBare ? "loading" : "blank") : state;
  quietTurns = activeAt === quietSince ? quietTurns + 1 : +!waiting;
  quietSince = activeAt;
  if (quiet >= QUIET[stage] && quietTurns >= QUIET_TURNS[stage]) return null;
  return waiting || Math.max(QUIET[stage] - quiet, 0) / Math.max(QUIET_TURNS[stage] - quietTurns, 1);
}

watchWaits();
watchListeners();
watchPresses();
observe(document);
watchDrawings(document);
wrap(Element.prototype, "attachShadow", function (attach, args) {
  var root = attach.apply(this, args);
  shadowRoots.push(root);
  shadowRootOf.set(this, root);
  watchDrawings(root);
  observe(root);
  isDirty = true;
  return root;
});
listen("DOMContentLoaded", function () { isReady = isDirty = true; activeAt = changedAt = now(); }, true);
// The crawler sends no form by POST, and Splash would leave the page in trying.
var submitForm = HTMLFormElement.prototype.submit;
function isPosted(form) { return /post/i.test(form.getAttribute("method")); }
HTMLFormElement.prototype.submit = function () { if (!(granted || isPosted(this))) submitForm.call(this); };
listen("submit", function (event) { if (granted || isPosted(event.target)) event.preventDefault(); }, true);
window.outerWidth = window.innerWidth;
window.outerHeight = window.innerHeight;
window.alert = window.print = function () {};
window.confirm = function () { return false; };
window.prompt = function () { return null; };
Object.defineProperty(window, "__siteCrawler", { value: Object.freeze({ poll: poll }) });
