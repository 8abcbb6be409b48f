-- The Store protocol of frontier/store.py.
--
-- urls      key -> row
-- queue     "host rank+age key" for each waiting URL, in the order of its text
-- held      key -> the worker that has leased it, or has settled it and not yet committed
-- hosts, linked, levels, skips, totals   counters, of which none is kept at 0
-- lowest    the levels in order;  blocked: hosts whose listed pages wait;  passing: URLs to try again some day

-- A row. An offer is a row with the key in place of the state. '' stands for nothing.
local STATE, LEVEL, REFERRER, TRAIL, SKIP, KIND, DETAILS, HOST, RANK, AGE, LEADS = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11

local changes = {}

local function bump(name, field, amount)
  changes[name] = changes[name] or {}
  changes[name][field] = (changes[name][field] or 0) + amount
end

local function index_level(level, is_empty)
  if not is_empty then
    run('ZADD', 'lowest', level, level)
  else
    news[EVERY_HOST] = news[EVERY_HOST] or run('ZRANK', 'lowest', level) == 0 or nil
    run('ZREM', 'lowest', level)
  end
end

local function write_counters()
  for name, fields in pairs(changes) do
    for field, amount in pairs(fields) do
      if amount ~= 0 then
        local total = run('HINCRBY', name, field, amount)
        if total == 0 then run('HDEL', name, field) end
        if name == 'levels' and (total == 0 or total == amount) then index_level(field, total == 0) end
      end
    end
  end
  changes = {}
end

-- Enter a row in every index and counter (1), or take it out of them (-1).
local function account(key, row, sign)
  if row[STATE] == WAITING then
    local place = string.format('%s %s%010x %s', row[HOST], row[RANK], row[AGE], key)
    if sign > 0 then run('ZADD', 'queue', 0, place) else run('ZREM', 'queue', place) end
    bump('hosts', row[HOST], sign)
    bump('totals', 'waiting', sign)
    if row[KIND] == PAGE then bump('totals', 'waiting pages', sign) end
  end
  if row[STATE] <= LEASED then bump('levels', row[LEVEL], sign) end
  if row[SKIP] ~= '' and row[KIND] ~= SITEMAP then bump('skips', row[SKIP], sign) end
  if PASSING_REASONS[row[SKIP]] then run(sign > 0 and 'SADD' or 'SREM', 'passing', key) end
end

local function update(key, row, fields)
  account(key, row, -1)
  for field, value in pairs(fields) do row[field] = value end
  account(key, row, 1)
  save('urls', key, row)
end

local function insert(key, offer, state, old_row)
  if old_row then
    account(key, old_row, -1)
    run('HDEL', 'held', key)
  end
  offer[STATE], offer[AGE], offer[LEADS] = state, run('HINCRBY', 'totals', 'urls', 1), ''
  account(key, offer, 1)
  save('urls', key, offer)
end

-- As `doubt_of` in entry.py. A rank's first digit is one more than its group, give or take its priority.
local function doubt_of(row)
  return math.max(math.floor(tonumber(row[RANK]:sub(1, 2), 16) / 16 + 0.5) - 3, 0)
end

-- DETAILS is the JSON list [rule, priority, request].
local function with_priority_of(offer, row)
  return (row[DETAILS]:gsub(',%-?%d+,', offer[DETAILS]:match(',%-?%d+,'), 1))
end

local function improve(key, row, offer, is_best_first)
  local fields = {}
  if offer[LEVEL] < row[LEVEL] then
    fields = { [LEVEL] = offer[LEVEL], [RANK] = offer[RANK], [REFERRER] = offer[REFERRER] }
  end
  if is_best_first then
    local is_better = tonumber(offer[RANK], 16) < tonumber(row[RANK], 16)
    fields[RANK], fields[DETAILS] = is_better and offer[RANK] or nil, is_better and with_priority_of(offer, row) or nil
  elseif doubt_of(offer) < doubt_of(row) then
    fields[RANK] = offer[RANK]
  end
  if offer[TRAIL] < row[TRAIL] then fields[TRAIL] = offer[TRAIL] end
  if next(fields) then update(key, row, fields) end
end

local function head_of(host)
  local place = run('ZRANGEBYLEX', 'queue', '[' .. host .. ' ', '(' .. host .. '!', 'LIMIT', 0, 1)[1]
  return place and place:match('^%S+ %S+ (.*)')
end

local function as_offer(key, row)
  return { key, unpack(row, LEVEL, RANK) }
end

local function budget_left()
  local limit = count('crawl', 'page limit')
  return limit == 0 and math.huge or limit - count('totals', 'counted')
end

local function has_budget()
  local left = budget_left()
  return left == math.huge or left > count('totals', 'reserved')
end

local function lowest_level(floor)
  return tonumber(run('ZRANGEBYSCORE', 'lowest', floor, '+inf', 'LIMIT', 0, 1)[1])
end

local function has_unsettled()
  local lowest = lowest_level(0)
  return lowest ~= nil and (lowest < LINKED_LEVEL or budget_left() > 0)
end

local function end_lease(hold)
  if hold.reserved then bump('totals', 'reserved', -1) end
  if hold.linked then
    bump('linked', hold.linked, -1)
    if count('linked', hold.linked) == 1 and run('SREM', 'blocked', hold.linked) == 1 then news[hold.linked] = true end
  end
end

local function wait_again(key)
  update(key, load('urls', key), { [STATE] = WAITING, [SKIP] = '', [LEADS] = '' })
end

-- Undo all that a worker has not committed.
local function take_back(worker)
  for key, hold in pairs(load_all('held')) do
    if hold.worker == worker then
      end_lease(hold)
      if hold.counted then bump('totals', 'counted', -1) end
      wait_again(key)
      run('HDEL', 'held', key)
      news[EVERY_HOST] = true
    end
  end
  write_counters()
end

-- Returns the positions of the offers that are newly waiting, and of those that are closer, with their leads.
function operations.offer(offers, overrules, is_best_first)
  local waiting, closer, heads = {}, {}, {}
  for position, offer in ipairs(offers) do
    local key, host, is_wanted = offer[STATE], offer[HOST], offer[SKIP] == ''
    local row = load('urls', key)
    if is_wanted then heads[host] = heads[host] or head_of(host) or '' end
    local is_better_link = row and LINK_REASONS[row[SKIP]] and not (row[SKIP] == BARREN and offer[TRAIL] > 0)
    if not row or (is_wanted and (is_better_link or (overrules and row[SKIP] ~= ''))) then
      insert(key, offer, is_wanted and WAITING or SKIPPED, row)
      if is_wanted then waiting[#waiting + 1] = position - 1 end
    elseif is_wanted and row[STATE] ~= SKIPPED then
      if offer[LEVEL] < row[LEVEL] then
        if row[LEADS] ~= '' then closer[#closer + 1] = { position - 1, row[LEADS] } end
        if key == heads[host] then news[host] = true end
      end
      improve(key, row, offer, is_best_first)
    end
  end
  for host, head in pairs(heads) do
    if (head_of(host) or '') ~= head then news[host] = true end
  end
  return { waiting, closer }
end

function operations.lease(host, below)
  local key = head_of(host)
  local row = key and load('urls', key)
  if not row then return FOR_HOST end
  if row[LEVEL] >= below then return FOR_LEVEL end
  if row[LEVEL] >= LINKED_LEVEL and not has_budget() then return FOR_BUDGET end
  local hold = { worker = me }
  if row[LEVEL] >= LISTED_LEVEL then
    if count('linked', host) > 0 then
      run('SADD', 'blocked', host)
      return FOR_HOST
    end
  elseif row[LEVEL] >= LINKED_LEVEL then
    hold.linked = host
    bump('linked', host, 1)
  end
  if row[KIND] == PAGE then
    hold.reserved = true
    bump('totals', 'reserved', 1)
  end
  update(key, row, { [STATE] = LEASED })
  save('held', key, hold)
  return as_offer(key, row)
end

function operations.defer(key, rank)
  local hold = load('held', key)
  if not hold or hold.worker ~= me then return end -- It has been taken back.
  end_lease(hold)
  run('HDEL', 'held', key)
  update(key, load('urls', key), { [STATE] = WAITING, [RANK] = rank })
end

function operations.claim(offer)
  local key = offer[STATE]
  local row = load('urls', key)
  local state = row and row[STATE] or SKIPPED
  if state == SKIPPED then
    insert(key, offer, LEASED, row)
  elseif state == WAITING then
    if key == head_of(row[HOST]) then news[row[HOST]] = true end
    improve(key, row, offer)
    update(key, row, { [STATE] = LEASED })
  else
    return state
  end
  save('held', key, { worker = me })
  return state
end

function operations.states(keys)
  local states = {}
  for at, key in ipairs(keys) do
    local row = load('urls', key)
    states[at] = row and row[STATE] or -1
  end
  return states
end

function operations.level(key)
  local row = load('urls', key)
  return row and { row[LEVEL], row[REFERRER] }
end

function operations.settle(key, counted, skip, leads)
  local hold = load('held', key)
  if not hold or hold.worker ~= me or hold.settled then return end -- It has been taken back.
  if hold.reserved and not has_budget() and (not counted or budget_left() == 1) then news[EVERY_HOST] = true end
  end_lease(hold)
  if counted then bump('totals', 'counted', 1) end
  update(key, load('urls', key), { [STATE] = skip == '' and DONE or SKIPPED, [SKIP] = skip, [LEADS] = leads })
  save('held', key, { worker = me, settled = true, counted = counted })
end

function operations.is_started()
  return run('HEXISTS', 'crawl', 'started') == 1
end

function operations.start()
  if run('HSETNX', 'crawl', 'started', now) == 1 then news[EVERY_HOST] = true end
end

function operations.commit(keys)
  operations.start()
  for _, key in ipairs(keys) do
    local hold = load('held', key)
    if hold and hold.worker == me and hold.settled then run('HDEL', 'held', key) end
  end
  if #keys > 0 and not has_unsettled() then news[EVERY_HOST] = true end
end

function operations.has_work()
  if has_unsettled() then return true end
  -- What others hold may yet come back. Until a seed has been fetched, though, they will commit nothing.
  for _, hold in pairs(operations.is_started() and load_all('held') or {}) do
    if hold.worker ~= me then return true end
  end
  return false
end

function operations.hosts()
  return run('HKEYS', 'hosts')
end

function operations.unfetched(reasons, cursor)
  local onward, flat = unpack(run('HSCAN', 'urls', cursor, 'COUNT', 1000))
  local found = {}
  for index = 1, #flat, 2 do
    local row = cmsgpack.unpack(flat[index + 1])
    if reasons[row[SKIP]] or (not next(reasons) and row[STATE] ~= DONE) then
      found[#found + 1] = as_offer(flat[index], row)
    end
  end
  return { onward, found }
end

function operations.skip_counts()
  return { run('HGETALL', 'skips'), budget_left() <= 0 and count('totals', 'waiting pages') or 0 }
end

-- `Status` in connection.py.
local function status()
  return {
    count('totals', 'counted'), count('totals', 'waiting'), lowest_level(LINKED_LEVEL) or 0,
    has_budget(), operations.has_work(), operations.is_started(),
  }
end
