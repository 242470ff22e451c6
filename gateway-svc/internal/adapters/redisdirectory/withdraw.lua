-- A gateway leaves one shard. The token stays, for the next one to exceed.
if forget(gateway) then disturb() end
if get('holder') == gateway then redis.call('HDEL', KEYS[1], 'holder') end
return 'withdrawn'
