-- Every operation on one service, which is the hash KEYS[1]. ARGV[1] names the operation.
--
--   e:ID        the endpoint, as JSON
--   l:ID        its lease: "ENDS_MS TOKEN", by this server's clock
--   x:TOKEN     when to forget a lease that was ended, and may not be put again
--   format      1
--   generation  random; new whenever the hash is
--   revision    the changes so far, less the lapsed leases that are still here
--   soonest     no lease ends, and no x: field is due, before this
local key, operation = KEYS[1], ARGV[1]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local HOUR = 3600000
local MAX_ANSWER_BYTES = 256 * 1024 * 1024

local head = redis.call('HMGET', key, 'format', 'generation', 'revision', 'soonest')
if head[1] and head[1] ~= '1' then
  return redis.error_reply('ERR this service is stored in a format that this release does not read')
end
local generation, revision, soonest = head[2] or 'none', tonumber(head[3]) or 0, tonumber(head[4]) or now + HOUR

local function ends(field)
  return tonumber(string.match(field or '', '^%d+'))
end

local function toTable(flat, all)
  for i = 1, #flat, 2 do all[flat[i]] = flat[i + 1] end
  return all
end

-- The l: and x: fields. Redis serves nobody else while it copies values into Lua, so the endpoints stay where they are.
local function leases()
  local cursor, all = '0', {}
  repeat
    local page = redis.call('HSCAN', key, cursor, 'MATCH', '[lx]:*', 'COUNT', 1000)
    cursor = page[1]
    toTable(page[2], all)
  until cursor == '0'
  return all
end

-- The hash's memory is an upper bound that costs little. The endpoints are measured only if it is over, or not to be had.
local function isTooLarge()
  local memory = tonumber(redis.pcall('MEMORY', 'USAGE', key, 'SAMPLES', 0))
  if memory and memory <= MAX_ANSWER_BYTES then return false end
  local bytes = 0
  for name, lease in pairs(leases()) do
    if string.sub(name, 1, 2) == 'l:' and (ends(lease) or 0) > now then
      local id = string.sub(name, 3)
      bytes = bytes + #id + redis.call('HSTRLEN', key, 'e:' .. id)
    end
  end
  return bytes > MAX_ANSWER_BYTES
end

-- Changes nothing. Returns the generation and the revision and, unless ARGV has just those, each id and endpoint.
if operation == 'read' then
  local function known() return generation == ARGV[2] and revision == tonumber(ARGV[3]) end
  if now < soonest and known() then return {generation, revision} end
  if isTooLarge() then return redis.error_reply('ERR the endpoints of this service take over 256 MiB') end
  local all, listed = toTable(redis.call('HGETALL', key), {}), {}
  for name, value in pairs(all) do
    if string.sub(name, 1, 2) == 'e:' then
      local id = string.sub(name, 3)
      local at = ends(all['l:' .. id])
      if at and at <= now then
        revision = revision + 1
      else
        listed[#listed + 1] = id
        listed[#listed + 1] = at and value or ''
      end
    end
  end
  if revision > (tonumber(head[3]) or 0) then
    -- Leases also lapse when Redis refuses their renewals. This write changes nothing, and shows whether it does.
    local probe = redis.pcall('HSETNX', key, 'format', '1')
    for _, refusal in ipairs({'OOM', 'MISCONF', 'NOREPLICAS', 'READONLY'}) do
      if type(probe) == 'table' and string.find(probe.err, refusal, 1, true) then return probe end
    end
  end
  return known() and {generation, revision} or {generation, revision, listed}
end

local id, token, ttl, endpoint = ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]

local function drop(of)
  redis.call('HDEL', key, 'l:' .. of)
  revision = revision + redis.call('HDEL', key, 'e:' .. of)
end

-- At most ten times a second, so that a mass expiry does not cost a scan for each lease.
local function prune()
  soonest = now + HOUR
  for name, value in pairs(leases()) do
    local at = ends(value)
    if at then
      if at > now then
        soonest = math.min(soonest, at)
      elseif string.sub(name, 1, 2) == 'l:' then
        drop(string.sub(name, 3))
      else
        redis.call('HDEL', key, name)
      end
    end
  end
end

local function set(name, at, rest)
  redis.call('HSET', key, name, string.format('%d', at) .. rest)
  soonest = math.min(soonest, at)
end

local before = revision
if now >= soonest + 100 then prune() end
local lease = redis.call('HGET', key, 'l:' .. id)
if lease and (ends(lease) or 0) <= now then
  drop(id)
  lease = false
end
local own = lease and string.match(lease, ' (.*)') == token

local done = own
if operation == 'remove' then
  if own then drop(id) end
  set('x:' .. token, now + 60000, '')
else
  if operation == 'put' or operation == 'put-if-absent' then
    done = (own or operation == 'put' or not lease) and redis.call('HEXISTS', key, 'x:' .. token) == 0
  end
  if done then set('l:' .. id, now + ttl, ' ' .. token) end
  if done and operation ~= 'renew' then
    redis.call('HSET', key, 'e:' .. id, endpoint)
    revision = revision + 1
  end
end

if done or head[1] or operation == 'remove' then
  redis.call('HSET', key, 'format', '1', 'generation', head[2] or ARGV[6],
    'revision', string.format('%d', revision), 'soonest', string.format('%d', soonest))
  -- The hash outlives its leases, or an emptied service would look like one that Redis has lost.
  if redis.call('PTTL', key) < ttl + HOUR then redis.call('PEXPIRE', key, string.format('%d', ttl + 2 * HOUR)) end
end
-- Only a hint, so a user who may not publish can still register.
if revision ~= before then redis.pcall('PUBLISH', key, '') end
return {done and 1 or 0}
