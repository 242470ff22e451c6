-- The start of each script. A shard is one hash, so that Redis can lose only all
-- of it, which is noticed:
--   format, holder, token, disturbed, commit        the shard's
--   alive:<gateway>, version:<…>, entries:<…>       each gateway's
-- Each call spells out KEYS[1], since the proxies of hosted clusters refuse a key in a variable.
local gateway, now = ARGV[1], ARGV[2]

local function get(field)
  return redis.call('HGET', KEYS[1], field)
end

-- Tokens, versions and times stay decimal text: Lua's numbers have only 53 bits.
-- Whatever is not a number is below every number.
local function below(a, b)
  if not (a and a:match('^%d+$')) then return true end
  return #a < #b or (#a == #b and a < b)
end

-- The format of the hash and of its entries. It rises only if older gateways would
-- misread them, and those then neither hold the shard nor write to it.
local format = '2'
if (tonumber(get('format')) or 0) > tonumber(format) then
  return redis.error_reply('ERR a later release wrote ' .. KEYS[1] .. '; upgrade this gateway')
end

local function raise(field, value)
  if below(get(field), value) then redis.call('HSET', KEYS[1], field, value) end
end

-- The time always rises, so that a disturbance shows even after the clock was set back.
local function disturb()
  if below(get('disturbed'), now) then
    redis.call('HSET', KEYS[1], 'disturbed', now)
  else
    redis.call('HINCRBY', KEYS[1], 'disturbed', 1)
  end
end

-- Returns whether the gateway was listed.
local function forget(id)
  return redis.call('HDEL', KEYS[1], 'alive:' .. id, 'version:' .. id, 'entries:' .. id) > 0
end

