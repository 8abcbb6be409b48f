// Runs in every frame of a page that a login has opened. Nothing tells whether a WebSocket message or a form that
// submits itself only reads, so neither is sent. A socket may still listen.
(function () {
  "use strict";
  if (window.WebSocket) WebSocket.prototype.send = function () {};
  window.WebSocketStream = undefined;
  HTMLFormElement.prototype.submit = function () {};
  window.addEventListener("submit", function (event) { event.preventDefault(); }, true);
})();
