-- Takes a token from every bucket, or from none. A bucket is stored as the time
-- at which it will be full again, by this server's clock, in microseconds.
--
-- ARGV[1] is 0 to take, or else how long to pause the buckets for. Then come two
-- arguments for each key: the time that earns one token, and how many tokens this
-- taker may use. Returns 0, or the time to wait.

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local pause, wait, full = tonumber(ARGV[1]), 0, {}

for i, key in ipairs(KEYS) do
  local every, usable = tonumber(ARGV[i * 2]), tonumber(ARGV[i * 2 + 1])
  local was = math.max(tonumber(redis.call('GET', key) or '0'), now)
  if pause > 0 then
    full[i] = math.max(was, now + pause + (usable - 1) * every)
  else
    full[i] = was + every
    wait = math.max(wait, full[i] - now - usable * every)
  end
end
if wait > 0 then return wait end

for i, key in ipairs(KEYS) do
  redis.call('SET', key, string.format('%.0f', full[i]), 'PX', math.floor((full[i] - now) / 1000) + 1)
end
return 0
