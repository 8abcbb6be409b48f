// Runs before a page's own scripts, tells when its content has settled, and hands over the finished DOM.
// The crawler calls `__siteCrawler.poll` for as long as that returns a number: the ms for which a call is of no use.
// ES5, for Splash's old WebKit.
(function () {
  "use strict";
  if (window !== window.top || window.__siteCrawler) return;

  // How long nothing must happen, in ms: the less there is to read, the likelier it is that more will come.
  var QUIET = { full: 50, thin: 250, blank: 1000 };
  // How long timers and requests may go on while the content stays the same.
  var PATIENCE = { full: 5000, thin: 10000, blank: Infinity };
  var LONGEST_TIMER = { full: 3000, thin: 3000, blank: 10000 };
  var LONGEST_GROWTH = 6000; // of a page that is full already, such as a ticker
  var FULL_AT = 150; // characters that scripts have added
  var IDLE_RUNS = 3, IDLE_RUNS_WHEN_BLANK = 30; // after so many with no effect, a timer or a request is a heartbeat
  var MOST_SCROLL_STEPS = 60, MOST_SCROLL_LOADS = 10;
  var PLACEHOLDER = /^\W*(\w+ ){0,2}(loading|please wait|wird geladen|chargement|cargando)\b[\w ]{0,20}\W*$/i;

  var now = Date.now.bind(Date);
  var nextFrame = window.requestAnimationFrame.bind(window);
  var listen = window.addEventListener.bind(window);
  var started = now(), activeAt = started, changedAt = started, fullAt = null;
  var isReady = false, isDirty = true, isOver = false;
  var waits = {}, idleRuns = {}, shapesSeen = {};
  var shadowRoots = [], sockets = [], watched = [];
  var characters = 0, showsPlaceholder = false, quietPolls = 0;
  var scroll = { isWanted: false, steps: 0, loads: 0, frames: 0, bottom: null, url: null };

  // What the page is waiting for

  function ran(key) {
    idleRuns[key] = (idleRuns[key] || 0) + 1;
    if (idleRuns[key] < IDLE_RUNS) activeAt = now();
  }

  function watchTimers(setName, clearName, family, repeats) {
    var set = window[setName], clear = window[clearName];
    if (!set) return;
    window[setName] = function (callback, delay) {
      if (typeof callback !== "function") return set.apply(window, arguments);
      var key = setName + String(callback).slice(0, 200), args = [].slice.call(arguments);
      args[0] = function () {
        if (isOver) return;
        if (!repeats) delete waits[family + id];
        ran(key);
        callback.apply(this, arguments);
      };
      var id = set.apply(window, args);
      var ms = +delay || 0;
      waits[family + id] = { key: key, delay: ms, due: now() + ms, runs: repeats && ms >= 500 ? 1 : IDLE_RUNS };
      return id;
    };
    window[clearName] = function (id) {
      delete waits[family + id];
      clear.call(window, id);
    };
  }

  function watchSockets(Socket) {
    window.WebSocket = new Proxy(Socket, {
      construct: function (target, args, subclass) {
        var socket = Reflect.construct(target, args, subclass), id = "socket" + sockets.push(socket);
        waits[id] = { key: id, delay: 0, due: 0, runs: IDLE_RUNS };
        socket.addEventListener("message", function () { ran(id); });
        socket.addEventListener("close", function () { delete waits[id]; });
        return socket;
      }
    });
  }

  function requestKey(url) {
    return url.replace(/\?.*/, function (query) { return query.replace(/[\d.]+/g, ""); });
  }

  // How long the page is sure to wait, in ms; 0 if it waits for nothing.
  function waitingTime(pending, state) {
    var isBlank = state === "blank", longestTimer = LONGEST_TIMER[showsPlaceholder ? "blank" : state];
    var hasRequest = pending.some(function (url) { return isBlank || (idleRuns[requestKey(url)] || 0) < IDLE_RUNS; });
    return Object.keys(waits).reduce(function (time, id) {
      var wait = waits[id], runs = isBlank && wait.runs > 1 ? IDLE_RUNS_WHEN_BLANK : wait.runs;
      var matters = wait.delay <= longestTimer && (idleRuns[wait.key] || 0) < runs;
      return matters ? Math.max(time, wait.due - now(), 1) : time;
    }, hasRequest ? 1 : 0);
  }

  // What the page shows

  var observer = new MutationObserver(function () { isDirty = true; });

  function observe(root) {
    observer.observe(root, { childList: true, characterData: true, subtree: true });
  }

  function measure() {
    var letters = 0, links = 0;
    isDirty = showsPlaceholder = false;
    characters = 0;
    [document.body || document].concat(shadowRoots).forEach(function (root) {
      var walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT, null, false);
      while (walker.nextNode()) {
        var text = walker.currentNode.data.trim(), parent = walker.currentNode.parentElement;
        if (!text || (parent && /^(script|style|noscript)$/.test(parent.localName))) continue;
        letters += text.replace(/\d/g, "").length; // A clock is no news.
        if (text.length < 50 && PLACEHOLDER.test(text)) showsPlaceholder = showsPlaceholder || isInView(parent);
        else if (!parent || !parent.closest("a, nav, footer")) characters += text.length;
      }
      links += root.querySelectorAll("a[href]").length;
    });
    var shape = letters + " " + links;
    if (!shapesSeen[shape]) { // Nor is a carousel that has come round.
      shapesSeen[shape] = true;
      idleRuns = {};
      activeAt = changedAt = now();
    }
  }

  function isInView(element) {
    var box = element && element.getBoundingClientRect();
    return !box || (box.height > 0 && box.top < window.innerHeight);
  }

  function stateOf(known) {
    if (!characters) return "blank";
    return characters >= known + FULL_AT && !showsPlaceholder ? "full" : "thin";
  }

  // Scrolling, for the pages that ask to be told of it

  function watchScrolling() {
    var add = EventTarget.prototype.addEventListener;
    EventTarget.prototype.addEventListener = function (type) {
      if (type === "scroll") watched.push(this);
      return add.apply(this, arguments);
    };
    if (!window.IntersectionObserver) return;
    var watch = IntersectionObserver.prototype.observe;
    IntersectionObserver.prototype.observe = function (element) {
      watched.push(element);
      scroll.isWanted = true;
      return watch.call(this, element);
    };
  }

  function scroller() {
    for (var i = 0; i < watched.length && i < 100; i++) {
      for (var box = watched[i]; box instanceof Element && box !== document.body; box = box.parentElement) {
        var isPane = box.clientHeight > window.innerHeight / 5 && box.scrollHeight > box.clientHeight;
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
    if (!box || scroll.steps >= MOST_SCROLL_STEPS) return false;
    var view = Math.min(box.clientHeight, window.innerHeight), left = box.scrollHeight - box.scrollTop - view;
    if (scroll.bottom === box.scrollHeight || (left <= 1 && scroll.steps)) return false;
    if (scroll.bottom !== null && ++scroll.loads >= MOST_SCROLL_LOADS) return false;
    var step = Math.max(view, left / 20);
    scroll.url = scroll.url || location.href; // A feed may rewrite the URL as it goes.
    scroll.bottom = step >= left ? box.scrollHeight : null;
    scroll.steps++;
    box.style.scrollBehavior = "auto";
    box.scrollTop += step;
    box.style.scrollBehavior = "";
    // Listeners and observers are told in the next frame.
    scroll.frames = 2;
    nextFrame(function count() { if (--scroll.frames) nextFrame(count); });
    activeAt = changedAt = now();
    fullAt = null;
    return true;
  }

  // The finished DOM

  function shownChildren(node) {
    var assigned = node.assignedNodes ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot || node).childNodes;
  }

  // The copy goes into a document that loads and runs nothing. Shadow trees take their place in it as they are shown.
  function copyInto(parent, node, isInShadow) {
    if (node.localName === "noscript" || (isInShadow && node.localName === "style")) return;
    var inert = parent.ownerDocument, isSlot = isInShadow && node.localName === "slot";
    var copy = isSlot ? parent : parent.appendChild(inert.importNode(node, node.localName === "template"));
    [].forEach.call(shownChildren(node), function (child) {
      copyInto(copy, child, isInShadow || !!node.shadowRoot);
    });
  }

  function serialize() {
    var inert = document.implementation.createHTMLDocument("");
    copyInto(inert.body, document.documentElement, false);
    var root = inert.body.firstChild, head = root.querySelector("head") || root;
    [].forEach.call(root.querySelectorAll("meta"), function (meta) {
      if (meta.hasAttribute("charset") || /^content-type$/i.test(meta.httpEquiv)) meta.parentNode.removeChild(meta);
    });
    head.insertBefore(inert.createElement("meta"), head.firstChild).setAttribute("charset", "utf-8");
    return (document.doctype ? "<!DOCTYPE html>" : "") + root.outerHTML;
  }

  function finish(largest) {
    isOver = true;
    sockets.forEach(function (socket) { socket.close(); });
    var html = serialize();
    return { url: scroll.url || location.href, html: html.length > largest ? null : html };
  }

  // `pending` and `ended` are the URLs of the requests under way, and of those that ended since the last call.
  // `limits` has `known`, the length of the text that needed no script, `time` in ms, and `size`.
  function poll(pending, ended, limits) {
    if (isOver) return 0; // The tab's next page has yet to take over.
    ended.map(requestKey).forEach(ran);
    if (isDirty) measure();
    if (now() - started > limits.time) return finish(limits.size);
    if (!(isReady || document.readyState === "complete") || scroll.frames) return 0;
    var state = stateOf(limits.known);
    if (state === "full") fullAt = fullAt || now();
    var isRestless = now() - changedAt > PATIENCE[state] || (fullAt && now() - fullAt > LONGEST_GROWTH);
    if (!isRestless) {
      var waiting = waitingTime(pending, state);
      if (waiting) activeAt = now();
      // On a busy machine time passes while the page gets no turn; between two calls it has had one.
      var quiet = now() - activeAt;
      quietPolls = quiet > 5 ? quietPolls + 1 : 0;
      if (quiet < QUIET[state] || quietPolls < 2) return waiting;
    }
    // A page that never rests would cost its full patience at each step.
    if (isRestless) PATIENCE.full = 500;
    return scrollOn() ? 0 : finish(limits.size);
  }

  watchTimers("setTimeout", "clearTimeout", "timer", false);
  watchTimers("setInterval", "clearInterval", "timer", true);
  watchTimers("requestAnimationFrame", "cancelAnimationFrame", "frame", false);
  watchTimers("requestIdleCallback", "cancelIdleCallback", "idle", false);
  if (window.WebSocket) watchSockets(window.WebSocket);
  watchScrolling();
  observe(document);
  var attachShadow = Element.prototype.attachShadow;
  if (attachShadow) {
    Element.prototype.attachShadow = function () {
      var root = attachShadow.apply(this, arguments);
      shadowRoots.push(root);
      observe(root);
      isDirty = true;
      return root;
    };
  }
  listen("DOMContentLoaded", function () { isReady = isDirty = true; activeAt = changedAt = now(); }, true);
  window.open = function () { return null; };
  window.alert = window.print = function () {};
  window.confirm = function () { return false; };
  window.prompt = function () { return null; };
  Object.defineProperty(window, "__siteCrawler", { value: Object.freeze({ poll: poll }) });
})();
