-- The files of this folder are joined into one script, which Redis runs atomically. connection.py defines the
-- constants that Python shares with it. Times are microseconds on Redis's clock, so workers' clocks need not agree.

local prefix, me = KEYS[1], ARGV[1]
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

local operations = {}
local news = {} -- The hosts that every worker should look at again.

local function run(command, name, ...)
  return redis.call(command, prefix .. name, ...)
end

local function load(name, field)
  local packed = run('HGET', name, field)
  return packed and cmsgpack.unpack(packed)
end

local function save(name, field, value)
  run('HSET', name, field, cmsgpack.pack(value))
end

local function load_all(name)
  local flat, values = run('HGETALL', name), {}
  for index = 1, #flat, 2 do
    values[flat[index]] = cmsgpack.unpack(flat[index + 1])
  end
  return values
end

local function count(name, field)
  return tonumber(run('HGET', name, field)) or 0
end

-- The sum of what each worker holds. A worker that is gone holds nothing.
local function sum_of_living(shares)
  local sum = 0
  for worker, share in pairs(shares) do
    if share > 0 and (worker == me or run('HEXISTS', 'workers', worker) == 1) then
      sum = sum + share
    else
      shares[worker] = nil
    end
  end
  return sum
end
