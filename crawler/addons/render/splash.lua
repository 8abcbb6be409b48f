-- Renders a page that the crawler has fetched. It may reach only the origins in `args.origins`, each by its own
-- proxy and with its own headers, and may send only the requests that `args.verdicts` allows. Other origins and
-- requests are reported, for the crawler to judge before it renders the page again.

local SKIPPED = {
  woff = true, woff2 = true, ttf = true, otf = true, eot = true, mp3 = true, mp4 = true, ogg = true, webm = true,
}

-- Splash's sandbox has no string.match.
local function match(text, pattern)
  local first, last, capture = string.find(text, pattern)
  return capture or first and string.sub(text, first, last)
end

-- A time or a random number in a request would make it a new one in every round.
local function without_long_numbers(text)
  local pieces, position = {}, 1
  while true do
    local first, last = string.find(text, "%d%d%d%d%d%d%d%d%d+", position)
    pieces[#pieces + 1] = string.sub(text, position, first and first - 1 or -1)
    if not first then return table.concat(pieces, "0") end
    position = last + 1
  end
end

function main(splash, args)
  local treat = require("treat")
  local pending, ended, failed, unknown, documents = {}, {}, {}, {}, {}
  local unjudged = {}
  local failure, fault

  splash.request_body_enabled = true
  splash.images_enabled = false
  splash.plugins_enabled = false
  splash.html5_media_enabled = false
  splash.resource_timeout = args.timeout / 2
  splash:set_viewport_size(1280, 1024)
  splash:set_user_agent(args.user_agent)
  splash:autoload(args.script)

  local function admit(request)
    local url = request.url
    local origin = match(url, "^https?://[^/?#]*")
    local route = origin and args.origins[origin]
    local accept = treat.as_string(request.headers["Accept"] or "")
    if match(url, "^data:") then
      return true
    elseif accept == "" or match(accept, "^text/html,application/xhtml") then
      documents[url] = true -- A page: the crawler fetches those, by its own rules.
    elseif origin and route ~= false and not (match(accept, "^image/") or SKIPPED[match(url, "^[^?#]*%.(%w+)")]) then
      local info = request.info
      local body = info.postData and info.postData.text or ""
      local key = without_long_numbers(request.method .. " " .. url .. " " .. body)
      local is_code = request.method == "GET" and (match(url, "^[^?#]*%.js$") or match(url, "^[^?#]*%.css$"))
      local verdict = (is_code and args.trusts_code) or args.verdicts[key]
      if route == nil then unknown[origin] = true end
      if verdict == nil then unjudged[key] = info end
      if type(verdict) == "string" then
        failure = failure or verdict
        ended[url], failed[url] = true, true
      end
      if route and verdict == true then
        if route.proxy then request:set_proxy(route.proxy) end
        for name, value in pairs(route.headers) do request:set_header(name, value) end
        pending[url] = true
        return true
      end
    end
  end

  splash:on_request(function(request)
    -- Splash would send the request all the same after an error in here.
    local worked, is_admitted = pcall(admit, request)
    if not (worked and is_admitted) then request:abort() end
    if not worked then fault = is_admitted end
  end)

  splash:on_response(function(response)
    local url = response.request.url
    if pending[url] then
      pending[url] = nil
      ended[url] = true
      failed[url] = response.status >= 400 or nil
      if response.status >= 400 then failure = failure or match(url, "^[^?]*") .. ": HTTP " .. response.status end
    end
  end)

  local function keys(set)
    local list = {}
    for key in pairs(set) do list[#list + 1] = key end
    return treat.as_array(list)
  end

  splash:set_content({ data = args.html, mime_type = "text/html; charset=utf-8", baseurl = args.url })

  local poll = splash:jsfunc("function (news, limits) { return __siteCrawler.poll(news, limits) }")
  local is_framed = splash:jsfunc([[function (url) {
    return [].some.call(document.querySelectorAll("iframe, frame, object, embed"), function (frame) {
      return (frame.src || frame.data || "").split("#")[0] === url.split("#")[0];
    });
  }]])
  local access = 0
  local page, left_for, is_last_look
  while not (page or left_for or is_last_look) do
    is_last_look = args.may_ask and #keys(unjudged) > 0
    splash:wait(args.interval)
    local news = { pending = keys(pending), ended = keys(ended), failed = keys(failed), longPolls = keys({}), access = access }
    ended, failed = {}, {}
    for _, url in ipairs(keys(documents)) do
      documents[url] = nil
      if not (access < 0 or is_framed(url)) then left_for = url end
    end
    -- Once the page has been left, the tab shows WebKit's own error page.
    page = not left_for and poll(news, args.limits)
    if type(page) == "number" and page < 0 then
      access = page
      splash:lock_navigation()
    end
    if type(page) == "number" then page = nil end
  end
  assert(not fault, fault)
  return { page = page, left_for = left_for, unknown = keys(unknown), unjudged = unjudged, failure = failure }
end
