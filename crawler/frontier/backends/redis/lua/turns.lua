-- Each host's turns, for all workers together.
--
-- turns     host -> flights: each worker's requests in flight;  start, gap: the last request's start and the wait
--           after it;  pause: the end of a Retry-After;  backoff: see Pace;  line: the workers that wait, in order
--
-- A free turn goes to whoever asks, so that no time is lost in handing it over. Once the first in line has
-- waited for PATIENCE, the turn is kept for it for GRACE: that is how the workers come to share one site.

local PATIENCE, GRACE, RECHECK, BACKOFF_REMEMBERED = 100000, 50000, 1000000, 10000000

local function turns_of(host)
  return load('turns', host) or { flights = {}, line = {}, start = 0, gap = 0, pause = 0, answers = 0 }
end

local function call_first_in_line(turns, host)
  local first = turns.line[1]
  if first and first.worker ~= me then run('PUBLISH', 'news:' .. first.worker:match('^%x+'), host) end
end

local function place_in_line(turns)
  for place, waiter in ipairs(turns.line) do
    if waiter.worker == me then return place end
  end
end

local function wait_for_others(turns, host)
  local first = turns.line[1]
  while first and first.worker ~= me and now - first.since > PATIENCE do
    if not first.called then
      first.called = now
      call_first_in_line(turns, host)
    end
    if now < first.called + GRACE then return first.called + GRACE - now end
    table.remove(turns.line, 1)
    first = turns.line[1]
  end
end

local function wait_for_turn(turns, host, gap, window)
  local opens = math.max(turns.start + math.max(gap, turns.gap), turns.pause)
  if now < opens then return opens - now end
  if sum_of_living(turns.flights) >= (turns.answers > 0 and window or 1) then return RECHECK end
  return wait_for_others(turns, host)
end

function operations.take_turn(host, gap, window, in_flight, backoff_known)
  local turns = turns_of(host)
  local backoff = turns.backoff
  if backoff and backoff.since > backoff_known and now < backoff.ends + BACKOFF_REMEMBERED then
    return { 'back off', backoff.since, backoff.gap, backoff.since - now, backoff.ends - now }
  end
  turns.flights[me] = in_flight
  local wait = wait_for_turn(turns, host, gap, window)
  local place = place_in_line(turns)
  if wait then
    turns.line[place or #turns.line + 1] = { worker = me, since = place and turns.line[place].since or now }
  else
    if place then table.remove(turns.line, place) end
    turns.before = { worker = me, start = turns.start, gap = turns.gap }
    turns.flights[me], turns.start, turns.gap = in_flight + 1, now, gap
    if place == 1 then call_first_in_line(turns, host) end
  end
  save('turns', host, turns)
  return wait and { 'wait', wait } or { 'go', turns.answers }
end

-- The worker's last turn sent no request.
function operations.undo_turn(host)
  local turns = turns_of(host)
  if turns.before and turns.before.worker == me then
    turns.start, turns.gap, turns.before = turns.before.start, turns.before.gap, nil
    save('turns', host, turns)
  end
end

-- The times in `state` are relative to now.
function operations.end_turns(host, state)
  local turns = turns_of(host)
  turns.flights[me] = state.in_flight > 0 and state.in_flight or nil
  if state.answers > 0 then
    turns.answers = turns.answers + state.answers
    turns.start, turns.gap = math.max(turns.start, now + state.start), math.max(turns.gap, state.gap)
  end
  turns.pause = math.max(turns.pause, now + state.pause)
  if state.backoff then turns.backoff = { since = now, gap = state.backoff.gap, ends = now + state.backoff.ends } end
  save('turns', host, turns)
  call_first_in_line(turns, host)
end
