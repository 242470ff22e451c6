-- A gateway leaves one shard. The token stays, for the next one to exceed.
if remove_gateway(gateway) then mark_disturbed() end
if get('holder') == gateway then redis.call('HDEL', KEYS[1], 'holder') end
return 'withdrawn'
