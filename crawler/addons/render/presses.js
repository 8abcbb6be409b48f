// Presses a page's controls one by one, and goes by what each press does: it shows more, which is kept; it leads to
// an address, which is noted while the page is made to stay; or it fails, which is reported.

var MOST_PRESSES = 20; // of one list
var MOST_LOADS = 60, MOST_CARDS = 300; // on one page: the presses that may load something, and those that may not
var MOST_MISSES = 3, MOST_MISSES_IN_ALL = 12; // presses that lead nowhere new: in a row among like controls, and on the page
var CARD_TURNS = 2, LONGEST_CARD_WAIT = 1500, PROMPT_REQUEST = 500;
var ORDER = ["load more", "card", "button", "in panel", "tab", "pager", "more", "menu"];
var WAY_BACK = { kind: "way back", access: LISTS_ONLY, group: "way back" };

var granted = 0; // the access in force; 0 until the first press
var press = null, upcoming = null; // the one under way, and the control that waits for its access
var todo = [], groups = Object.create(null), loads = 0, cards = 0, misses = 0, tabIds = 0;
var view = null; // the page as it was when `todo` was found
var unreached = {}; // its keys are those of `UNREACHED` in presses.py
var replaceState = history.replaceState.bind(history);

function isBlocked(each) {
  return !!each && each.control.access === BLOCKED;
}

function groupOf(control) {
  return (groups[control.group] = groups[control.group] || { presses: 0, misses: 0, isDone: false });
}

function headline() {
  var heading = document.querySelector("h1");
  return (heading ? heading.textContent : document.title).replace(/\d/g, "");
}

// What a press may do

function withoutAnchor(url) {
  return url.replace(/#(?![\/!].).*/, "");
}

// True if the press leads to another page. A tab or a growing list may note its state in the query.
function noteAddress(url, isLeaving) {
  if (!press) return false;
  var address = withoutAnchor(absolute(url)), own = withoutAnchor(firstUrl), current = press;
  var keepsState = !isLeaving && (current.control.kind === "tab" || current.control.isLoadMore);
  if (!/^https?:/.test(address) || address === own) return false;
  if (keepsState && address.replace(/\?[^#]*/, "") === own.replace(/\?[^#]*/, "")) return false;
  current.address = current.address || address;
  if (isBlocked(current)) later(function () { if (press === current && !isOver) pressNextCard(); });
  return true;
}

function watchPresses() {
  ["pushState", "replaceState"].forEach(function (name) {
    wrap(History.prototype, name, function (change, args) {
      var leads = args[2] !== undefined && args[2] !== null && noteAddress(args[2], false);
      // This error makes a router give up before it draws the other page. If it has loaded that already, it goes on.
      if (leads && (isBlocked(press) || requestCount === press.requestCount)) throw new DOMException("Stay", "DataCloneError");
      return change.apply(this, args);
    });
  });
  if (window.navigation) {
    navigation.addEventListener("navigate", function (event) {
      var isLeaving = !event.destination.sameDocument;
      var leads = (isLeaving || event.hashChange) && noteAddress(event.destination.url, isLeaving);
      if (leads || (granted && (isLeaving || event.navigationType === "traverse"))) event.preventDefault();
    });
  }
  window.open = function (url) {
    if (url) noteAddress(url, true);
    return null;
  };
  // After the first press no message is sent: it might change something, and a worker might pass it to a socket.
  [["WebSocket", "send"], ["Worker", "postMessage"], ["BroadcastChannel", "postMessage"]].forEach(function (names) {
    wrap(window[names[0]] && window[names[0]].prototype, names[1], function (send, args) {
      if (!granted) send.apply(this, args);
      else if (press) press.wasMuted = true;
    });
  });
  window.SharedWorker = window.WebSocketStream = undefined;
}

// Choosing

function rankOf(control) {
  var isList = control.kind === "pager" || control.kind === "more";
  return ORDER.indexOf(control.isLoadMore ? "load more" : isList && control.isInPanel ? "in panel" : control.kind);
}

function isOpen(control) {
  return !(control.isDone || groupOf(control).isDone);
}

function lookForControls(limits) {
  findOverlays();
  var found = findControls(new RegExp(limits.button, "i"));
  var hasNumbers = found.some(function (control) { return control.kind === "pager" && !control.isStep; });
  found.forEach(function (control, index) {
    // Within a rank, a control that was pressed before comes first, so that "Next" runs to its end before "Previous".
    control.order = rankOf(control) * 1e6 + (control.presses ? -1 : control.isInPanel ? index : 5e5 + index);
    if (control.kind === "tab" && !keptPage && isChosen(control.element)) namePanel(control);
  });
  view = { shape: shape, headline: headline(), isLeft: false };
  return found.filter(function (control) {
    if (!isOpen(control) || (hasNumbers && control.isStep)) return false;
    if (limits.kinds.indexOf(control.kind) >= 0 && limits.accesses.indexOf(control.access) >= 0) return true;
    if (control.isLoadMore || (control.kind === "card" && !control.hasLink)) unreached.unpressed = true;
    return false;
  }).sort(function (a, b) { return a.order - b.order; });
}

// Says which tab the open panel belongs to, since all of a row's tabs may share one element.
function namePanel(tab) {
  var panel = panelsAfter(tab.row).filter(function (each) { return each.getClientRects().length; })[0];
  if (!panel) return;
  tab.id = tab.id || tab.element.id || "crawled-tab-" + ++tabIds;
  panel.setAttribute("aria-labelledby", tab.id);
  tab.copies.concat(tab.element).forEach(function (element) { element.id = tab.id; });
}

function nextControl(limits) {
  var last = press && press.control;
  if (press) endPress(limits);
  todo = todo.filter(isOpen);
  if (last && last !== WAY_BACK && (last.access === BLOCKED || view.isLeft)) {
    // The next card is pressed without searching the page again. Even one that was removed may still answer a click.
    var card = todo[0] && todo[0].access === BLOCKED && (todo[0].element.isConnected || !groupOf(todo[0]).needsView);
    if (card || !todo.length) return todo[0];
    var isGone = todo.some(function (control) { return !control.element.isConnected; });
    if (isGone || (view.isLeft && view.shape !== shape)) return WAY_BACK;
    return todo[0];
  }
  if (last === WAY_BACK) {
    var wanted = todo;
    todo = lookForControls(limits).filter(function (control) { return wanted.indexOf(control) >= 0; });
    if (todo.length < wanted.length) unreached.lost = true;
  } else if (!last) {
    todo = lookForControls(limits);
    keptPage = todo.length ? copyPage() : null;
  }
  return todo[0];
}

function isWithinLimits(control) {
  if (control.access === BLOCKED) return cards < MOST_CARDS;
  return loads < MOST_LOADS && groupOf(control).presses < MOST_PRESSES;
}

// What `poll` returns; null when nothing is left to press.
function pressOn(limits) {
  var control = upcoming || nextControl(limits);
  while (control && !isWithinLimits(control)) {
    unreached.limit = groupOf(control).isDone = true;
    control = control === WAY_BACK ? null : todo.filter(isOpen)[0];
  }
  if (!control) return null;
  upcoming = control.access === granted ? null : control;
  if (!upcoming) startPress(control);
  return upcoming ? control.access : 0;
}

// Pressing

function startPress(control) {
  firstUrl = firstUrl || location.href;
  press = { control: control, startedAt: now(), requestCount: requestCount, turns: 0, failed: [], answers: 0 };
  groupOf(control).presses++;
  if (control.access === BLOCKED) cards++; else loads++;
  if (!control.isLoadMore && control.access !== BLOCKED) lists = {}; // Rows that it takes away are not lost.
  idleRuns = {}; // Its request repeats the last press's, and must not be taken for polling.
  awaitEffect();
  if (control === WAY_BACK) {
    replaceState(history.state, "", firstUrl);
    window.dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
    return;
  }
  control.presses++;
  press.wasShown = control.element.isConnected;
  var text = control.kind === "card" && firstText(control.element.querySelector("h1, h2, h3, h4") || control.element);
  var inner = text && text.parentElement, target = inner && !inner.closest("a, button, label") ? inner : control.element;
  ["mousedown", "mouseup", "click"].forEach(function (type) {
    target.dispatchEvent(new MouseEvent(type, { bubbles: true, cancelable: true, composed: true, view: window }));
  });
}

// Presses the next card without waiting for the crawler's poll, since a page may have hundreds.
function pressNextCard() {
  var next = todo.filter(function (control) { return control !== press.control && isOpen(control); })[0];
  if (!next || next.access !== BLOCKED || !next.element.isConnected || !isWithinLimits(next)) return;
  endCardPress();
  if (isOpen(next)) startPress(next);
}

function notePressNews(news) {
  granted = news.access;
  if (!press) return;
  press.failed = press.failed.concat(news.failed);
  press.isUnanswered = isUnanswered(news);
  press.answers += news.ended.length - news.failed.length;
}

// What the press itself has asked for, as opposed to the polling that goes on around it.
function isUnanswered(news) {
  return !!press && openRequests(news).some(function (request) {
    return request.press === press && request.startedAt - press.startedAt < PROMPT_REQUEST;
  });
}

function mayYetLead(news) {
  if (press.address) return false;
  var isWaiting = openRequests(news).concat(Object.keys(waits).map(function (id) { return waits[id]; })).some(function (wait) {
    return wait.press === press && !(wait.delay > LONGEST_CARD_WAIT / 2) && !isHeartbeat(wait.key);
  });
  press.turns = isWaiting || news.ended.length ? 0 : press.turns + 1;
  return press.turns < CARD_TURNS && (isWaiting ? now() - press.startedAt < LONGEST_CARD_WAIT : true);
}

// Judging

function endPress(limits) {
  var control = press.control, hasLeft = press.address && shape !== view.shape;
  if (control.access === BLOCKED) endCardPress();
  if (control !== WAY_BACK && control.access !== BLOCKED) {
    control.isDone = true;
    control.address = press.address;
    var isAway = control.kind !== "tab" && !document.contains(control.element) && headline() !== view.headline;
    // Each page that it leads to has the same pager, and need not be fetched twice.
    if (hasLeft && control.kind === "pager" && isForward(control)) groupOf(control).isDone = true;
    if (press.address || isAway) view.isLeft = true;
    else keepWhatIsShown(control, limits);
  }
  press = null;
}

function isForward(pager) {
  return !Object.keys(controls).some(function (key) {
    var other = controls[key];
    return other.group === pager.group && other.isDone && !other.presses && +other.label > +pager.label;
  });
}

function endCardPress() {
  var control = press.control, group = groupOf(control), address = press.address;
  if (press.isEnded) return;
  press.isEnded = true;
  if (!address && !press.wasShown) return void (group.needsView = true);
  var isLinked = [].some.call(control.element.querySelectorAll("a[href]"), function (link) { return link.href === address; });
  control.isDone = true;
  control.address = isLinked ? null : address;
  view.isLeft = view.isLeft || !!address;
  group.misses = control.address ? 0 : group.misses + 1;
  group.isDone = group.misses >= MOST_MISSES;
  if (!control.address && ++misses >= MOST_MISSES_IN_ALL) todo.forEach(function (each) {
    if (each.access === BLOCKED && each.kind !== "card" && !groupOf(each).hasLed) groupOf(each).isDone = true;
  });
  group.hasLed = group.hasLed || !!control.address;
  var needsRequest = !address && control.kind === "card" && press.failed.some(isOwnSite) && !control.hasLink;
  if (needsRequest) unreached.refused = true;
  if (control.address && control.kind === "card" && scroll.isVirtual) unreached.lost = true;
}

function isOwnSite(url) {
  function site(hostname) { return hostname.split(".").slice(-2).join(); }
  return site(url.split("/")[2].split(":")[0]) === site(location.hostname);
}

function keepWhatIsShown(control, limits) {
  if (control.kind === "tab") namePanel(control);
  var found = lookForControls(limits);
  var additions = findAdditions(keptPage.querySelector("body"), copyPage().querySelector("body"), control.kind !== "tab");
  var news = additions.filter(function (addition) { return !addition.replaces; }).map(function (addition) { return addition.node; });
  var isMuch = news.map(contentOf).join("").length >= FULL_AT || news.some(function (node) { return holds(node, "a[href], tr"); });
  var hasFailed = press.isUnanswered || (news.length ? !press.answers && press.failed.some(isOwnSite) : press.failed.length > 0 || press.wasMuted);
  if (hasFailed && !isMuch) unreached.refused = true; // The little that it shows is an error message.
  else additions.forEach(add);
  var group = groupOf(control), hasGained = news.length > 0 && (isMuch || !hasFailed);
  group.misses = hasGained ? 0 : group.misses + 1;
  group.isDone = group.misses >= MOST_MISSES; // as the second of two pagers for one list is
  control.isDone = !(hasGained && (control.isLoadMore || control.isStep));
  todo = control.isDone ? found : lookForControls(limits);
}
