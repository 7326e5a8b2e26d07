-- Adds a page of entries to the draft of a merged log and, with the last page, puts
-- the draft in the log's place. Returns "ok", or "changed" if it must be started again.
--
-- KEYS: a receipt, the draft, the log.
-- ARGV: how long to keep the receipt and an unfinished draft; the draft's length so
-- far; the log's least lifetime, or 0 before the last page; how many of the log's
-- entries were read, and where the unread ones start. Then each entry's id and data.

local receipt, draft, log = KEYS[1], KEYS[2], KEYS[3]
local patience, length, ttl, read, unread = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4]), ARGV[5]

if redis.call('EXISTS', receipt) == 1 then return 'ok' end
if redis.call('XLEN', draft) ~= length then return 'changed' end
local late = {}
if ttl ~= '0' then
  late = redis.call('XRANGE', log, unread, '+')
  -- Only another merge adds entries before the end.
  if redis.call('XLEN', log) > read + #late then return 'changed' end
end

redis.call('SET', receipt, '', 'PX', patience)
for i = 6, #ARGV, 2 do
  redis.call('XADD', draft, ARGV[i], 'data', ARGV[i + 1])
end
for _, entry in ipairs(late) do
  redis.call('XADD', draft, '*', 'data', entry[2][2])
end
if ttl == '0' then
  redis.call('PEXPIRE', draft, patience)
elseif redis.call('EXISTS', draft) == 1 then
  local left = math.max(redis.call('PTTL', log), tonumber(ttl))
  redis.call('RENAME', draft, log)
  redis.call('PEXPIRE', log, string.format('%.0f', left))
end
return 'ok'
