-- Applies one sessions.Write: all of it, or none.
--
-- Each key is one operation, with five arguments: its name, then a, b, c and a
-- time in milliseconds. Returns "ok", "conflict", "duplicate" or "over".
--
--   receipt                                                   expiry
--   swap    a: expected version   b: next version   c: data   expiry, 0 for none
--   absent
--   set     a: data                                           expiry
--   count   a: amount             b: limit, 0 for none        expiry
--   append  a: data               b: most entries             age to keep
--   list    a: thread                                         expiry, 0 for none
--   unlist  a: thread
--   delete
--   wake    a: thread

local function operation(i)
  return KEYS[i], unpack(ARGV, i * 5 - 4, i * 5)
end

for i = 1, #KEYS do
  local key, name, a, b = operation(i)
  if name == 'receipt' then
    if redis.call('EXISTS', key) == 1 then return 'ok' end
  elseif name == 'swap' then
    local version = redis.call('HGET', key, 'version') or ''
    if version == b then return 'ok' end
    if version ~= a then return 'conflict' end
  elseif name == 'absent' then
    if redis.call('EXISTS', key) == 1 then return 'duplicate' end
  elseif name == 'count' and b ~= '0' then
    if tonumber(redis.call('GET', key) or '0') + tonumber(a) > tonumber(b) then return 'over' end
  end
end

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function millis(n)
  return string.format('%.0f', math.max(n, 0))
end

for i = 1, #KEYS do
  local key, name, a, b, c, ttl = operation(i)
  if name == 'receipt' then
    -- A server that is full or read-only refuses this, before anything has changed.
    redis.call('SET', key, '', 'PX', ttl)
  elseif name == 'swap' then
    redis.call('HSET', key, 'version', b, 'data', c)
    if ttl == '0' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ttl) end
  elseif name == 'set' then
    redis.call('SET', key, a, 'PX', ttl)
  elseif name == 'count' then
    redis.call('INCRBY', key, a)
    redis.call('PEXPIRE', key, ttl)
  elseif name == 'append' then
    redis.call('XADD', key, 'MAXLEN', b, '*', 'data', a)
    redis.call('XTRIM', key, 'MINID', millis(now - ttl))
    redis.call('PEXPIRE', key, ttl)
  elseif name == 'list' then
    redis.call('ZADD', key, ttl == '0' and '+inf' or millis(now + ttl), a)
    redis.call('ZREMRANGEBYSCORE', key, '-inf', millis(now))
  elseif name == 'unlist' then
    redis.call('ZREM', key, a)
  elseif name == 'delete' then
    redis.call('DEL', key)
  elseif name == 'wake' then
    redis.pcall('PUBLISH', key, a) -- a refusal must not leave the write half done
  end
end
return 'ok'
