-- One gateway's exchange on one shard: it lists its sessions, and takes or renews the lease.
-- The reply is one of:
--   {'unlisted'}   nothing was done: call again with the entries
--   {'listed'}     another gateway holds the shard
--   {'held', token, disturbed, revision, commit, gateway, entries, gateway, entries, …}
--                  without the pairs if the caller knows the revision
local ttl, floor, version, entries = ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local known_revision, incomplete, commit = ARGV[7], ARGV[8] == '1', ARGV[9]

local time = redis.call('TIME')
local clock = time[1] .. string.format('%06d', time[2])

-- Take the absolute distance, or setting the clock back would keep dead gateways alive.
local function is_alive(id)
  local at, its_ttl = (get('alive:' .. id) or ''):match('^(%d+) (%d+)$')
  return at ~= nil and math.abs(clock - at) < tonumber(its_ttl)
end

if less(get('version:' .. gateway), version) or redis.call('HEXISTS', KEYS[1], 'entries:' .. gateway) == 0 then
  if entries == '' then return {'unlisted'} end
  redis.call('HSET', KEYS[1], 'format', format, 'version:' .. gateway, version, 'entries:' .. gateway, entries)
end

-- The greatest commit token stays even when every gateway has gone.
local stored_commit = get('commit') or ''
if commit > stored_commit then
  redis.call('HSET', KEYS[1], 'commit', commit)
else
  commit = stored_commit
end

-- A lease lasts as long as its holder is alive. Check that before this call renews the caller.
local holder = get('holder')
local leased = holder and is_alive(holder)
local disturbed = incomplete or not is_alive(gateway) or not get('disturbed')
redis.call('HSET', KEYS[1], 'alive:' .. gateway, clock .. ' ' .. ttl)

if leased and holder ~= gateway then
  if disturbed then mark_disturbed() end
  return {'listed'}
end
if not leased or less(get('token'), floor) then
  raise_to('token', clock)
  raise_to('token', floor)
  redis.call('HINCRBY', KEYS[1], 'token', 1)
  redis.call('HSET', KEYS[1], 'holder', gateway)
end

local live = {}
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  local id = field:match('^alive:(.*)$')
  if id and is_alive(id) then
    live[#live + 1] = id
  elseif id then
    remove_gateway(id)
    disturbed = true
  end
end
if disturbed then mark_disturbed() end
table.sort(live)

-- The revision is a hash. A counter could repeat with other content after a flush or failover.
local versions = {}
for i, id in ipairs(live) do
  versions[i] = #id .. ':' .. id .. '=' .. (get('version:' .. id) or '')
end
local revision = redis.sha1hex(table.concat(versions, ' '))

local reply = {'held', get('token'), get('disturbed'), revision, commit}
if revision ~= known_revision then
  for _, id in ipairs(live) do
    reply[#reply + 1] = id
    reply[#reply + 1] = get('entries:' .. id) or ''
  end
end
return reply
