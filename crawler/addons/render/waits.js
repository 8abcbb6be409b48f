// What a page is waiting for: timers, requests, sockets, and work that it has cut into slices.

var LONGEST_TIMER = { full: 3000, thin: 3000, blank: 10000 };
var IDLE_RUNS = 3, IDLE_RUNS_WHEN_BLANK = 30; // after so many with no effect, a timer or request is a heartbeat
var SLOW_INTERVAL = 500; // ms; an interval this long is waited for only once
var SLICES_OF_A_TICK = 2;
var SCRIPT_TYPE = /^(module|.*(java|ecma)script)?$/i;

var now = Date.now.bind(Date);
var later = window.setTimeout.bind(window);
var nextFrame = window.requestAnimationFrame.bind(window);
var listen = window.addEventListener.bind(window);
var waits = {}, idleRuns = {};
var sockets = [];
// The crawler hears of a request late on a busy machine, so the page keeps a list of its own.
var requests = [], requestCount = 0, seenUrls = Object.create(null);
var activeAt = now();

// Puts `wrapper` in a method's place. It is called with the method and its arguments.
function wrap(owner, name, wrapper) {
  var method = owner && owner[name];
  if (method) owner[name] = function () { return wrapper.call(this, method, [].slice.call(arguments)); };
}

function isHeartbeat(key) {
  return idleRuns[key] >= IDLE_RUNS;
}

function ran(key) {
  idleRuns[key] = (idleRuns[key] || 0) + 1;
  if (!isHeartbeat(key)) activeAt = now();
}

function watchTimers(setName, clearName, family, repeats) {
  wrap(window, setName, function (set, args) {
    var callback = args[0], ms = +args[1] || 0, startedBy = press;
    if (typeof callback !== "function") return set.apply(window, args);
    var key = setName + String(callback).slice(0, 200);
    args[0] = function () {
      // A timer set by a card's press must not fire once requests are allowed again.
      var isDropped = isOver || (family === "timer" && isBlocked(startedBy) && granted !== BLOCKED);
      if (isDropped || !repeats) delete waits[family + id];
      if (isDropped) return;
      ran(key);
      callback.apply(this, arguments);
    };
    var id = set.apply(window, args), runs = repeats && ms >= SLOW_INTERVAL ? 1 : IDLE_RUNS;
    waits[family + id] = { key: key, delay: ms, due: now() + ms, runs: runs, press: startedBy };
    return id;
  });
  wrap(window, clearName, function (clear, args) {
    delete waits[family + args[0]];
    clear.apply(window, args);
  });
}

function watchSockets(Socket) {
  window.WebSocket = new Proxy(Socket, {
    construct: function (target, args, subclass) {
      if (granted === BLOCKED) throw new DOMException("The crawler has closed the network", "SecurityError");
      var socket = Reflect.construct(target, args, subclass), id = "socket" + sockets.push(socket);
      waits[id] = { key: id, delay: 0, due: 0, runs: IDLE_RUNS };
      socket.addEventListener("message", function () { ran(id); });
      socket.addEventListener("close", function () { delete waits[id]; });
      return socket;
    }
  });
}

function absolute(url) {
  try { return new URL(url, document.baseURI).href; } catch (invalid) { return ""; }
}

function requestKey(url) {
  return url.replace(/\?.*/, function (query) { return query.replace(/[\d.]+/g, ""); });
}

// Returns the function to call when it has ended. Like requests that start together are all waited for.
function noteRequest(url, script) {
  var request = { url: absolute(url).split("#")[0], script: script, press: press, startedAt: now() };
  request.isHeartbeat = isHeartbeat(requestKey(request.url));
  requests.push(request);
  requestCount++;
  seenUrls[request.url] = true;
  return function () {
    requests = requests.filter(function (other) { return other !== request; });
    if (!request.isHeartbeat) activeAt = now();
  };
}

// The crawler reports a request's end. If `noteRequest` saw it start, the end has counted as activity already.
function noteEnd(url) {
  var before = activeAt;
  ran(requestKey(url));
  if (seenUrls[url]) activeAt = before;
}

function awaited(promise, url) {
  var end = noteRequest(url);
  promise.then(end, end);
  return promise;
}

function watchRequests() {
  var opened = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", function (open, args) {
    opened.set(this, args[1]);
    return open.apply(this, args);
  });
  wrap(XMLHttpRequest.prototype, "send", function (send, args) {
    if (isOver) return;
    this.addEventListener("loadend", noteRequest(opened.get(this)));
    send.apply(this, args);
  });
  if (!window.fetch) return;
  wrap(window, "fetch", function (fetch, args) {
    // What a page sends as it is left would count as the next page's.
    return isOver ? new Promise(function () {}) : awaited(fetch.apply(window, args), (args[0] && args[0].url) || args[0]);
  });
  ["json", "text", "arrayBuffer", "blob"].forEach(function (name) {
    wrap(Response.prototype, name, function (read) { return awaited(read.call(this), this.url); });
  });
  var source = Object.getOwnPropertyDescriptor(HTMLScriptElement.prototype, "src");
  wrap(source, "set", function (set, args) { // as bundlers load the rest of an app
    var end = noteRequest(args[0], this), isLoaded = this.isConnected && this.src;
    if (isLoaded) end();
    this.addEventListener("load", end);
    this.addEventListener("error", end);
    set.apply(this, args);
  });
  Object.defineProperty(HTMLScriptElement.prototype, "src", source);
}

// React draws in slices, and sends itself a message at the end of each. A clock's tick takes one or two.
function watchSlices() {
  var slices = 0;
  wrap(MessagePort.prototype, "postMessage", function (post, args) {
    slices = window.event && window.event.type === "message" ? slices + 1 : 0;
    if (slices > SLICES_OF_A_TICK) activeAt = now(); else ran("message");
    return post.apply(this, args);
  });
  ["postTask", "yield"].forEach(function (name) {
    wrap(window.scheduler, name, function (schedule, args) {
      if (name === "yield") activeAt = now(); else ran(name);
      return schedule.apply(this, args);
    });
  });
}

// On a busy machine time passes while the page gets no turn. A message that has arrived shows that it has had one.
var turns = new MessageChannel(), askForTurn = turns.port1.postMessage.bind(turns.port1), isTurnDue = false;
turns.port2.onmessage = function () { isTurnDue = false; };

function hasHadTurn() {
  if (isTurnDue) return false;
  isTurnDue = true;
  askForTurn(0);
  return true;
}

function openRequests(news) {
  return requests.filter(function (request) {
    var script = request.script, willRun = !script || (script.isConnected && !script.noModule && SCRIPT_TYPE.test(script.type));
    return willRun && news.longPolls.indexOf(request.url) < 0;
  });
}

// The crawler also knows of what modules and workers ask for.
function awaitsRequest(news, countsHeartbeats) {
  return openRequests(news).some(function (request) { return countsHeartbeats || !request.isHeartbeat; }) ||
    news.pending.some(function (url) { return countsHeartbeats || !isHeartbeat(requestKey(url)); });
}

// How long the page is sure to wait, in ms; 0 if it waits for nothing.
function waitingTime(news, state) {
  var isBlank = state === "blank", longestTimer = LONGEST_TIMER[showsPlaceholder ? "blank" : state];
  return Object.keys(waits).reduce(function (time, id) {
    var wait = waits[id], runs = isBlank && wait.runs > 1 ? IDLE_RUNS_WHEN_BLANK : wait.runs;
    var matters = wait.delay <= longestTimer && (idleRuns[wait.key] || 0) < runs;
    return matters ? Math.max(time, wait.due - now(), 1) : time;
  }, awaitsRequest(news, isBlank) ? 1 : 0);
}

function watchWaits() {
  watchTimers("setTimeout", "clearTimeout", "timer", false);
  watchTimers("setInterval", "clearInterval", "timer", true);
  watchTimers("requestAnimationFrame", "cancelAnimationFrame", "frame", false);
  watchTimers("requestIdleCallback", "cancelIdleCallback", "idle", false);
  if (window.WebSocket) watchSockets(window.WebSocket);
  watchRequests();
  watchSlices();
}
