-- The start of each script. A shard is one hash, so Redis can only lose all of it, which is noticed. Its fields:
--   format               the version of this layout
--   holder, token        the gateway that leases the shard, and the lease's fencing token
--   disturbed            when a gateway last came or went, in Unix nanoseconds
--   commit               the greatest commit token
--   alive:<gateway>      when it last called, and its TTL, in microseconds on Redis's clock
--   entries:<gateway>    its sessions, as JSON
--   version:<gateway>    the version of its entries
-- Each call spells out KEYS[1], since the proxies of hosted clusters refuse a key in a variable.
local gateway, now = ARGV[1], ARGV[2]

local function get(field)
  return redis.call('HGET', KEYS[1], field)
end

-- Compares decimal numbers as text, since Lua's numbers have only 53 bits. A missing or malformed a is less than every number.
local function less(a, b)
  if not (a and a:match('^%d+$')) then return true end
  return #a < #b or (#a == #b and a < b)
end

-- The format of the hash and of its entries. It rises only if older gateways would misread them. Those gateways
-- then neither lease the shard nor write to it.
local format = '2'
if (tonumber(get('format')) or 0) > tonumber(format) then
  return redis.error_reply('ERR a later release wrote ' .. KEYS[1] .. '; upgrade this gateway')
end

local function raise_to(field, value)
  if less(get(field), value) then redis.call('HSET', KEYS[1], field, value) end
end

-- Records a disturbance. The stored time always rises, so that the holder notices even after the clock was set back.
local function mark_disturbed()
  if less(get('disturbed'), now) then
    redis.call('HSET', KEYS[1], 'disturbed', now)
  else
    redis.call('HINCRBY', KEYS[1], 'disturbed', 1)
  end
end

-- Removes a gateway's fields, and returns whether it had any.
local function remove_gateway(id)
  return redis.call('HDEL', KEYS[1], 'alive:' .. id, 'version:' .. id, 'entries:' .. id) > 0
end

