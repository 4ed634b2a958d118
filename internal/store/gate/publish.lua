-- Replaces a campaign's gate, and keeps its field "durable" unless a new one is given.
--
-- KEYS[1]    the gate
-- ARGV[1]    the time to live, in milliseconds; if it is not positive the gate is deleted
-- ARGV[2..]  pairs of a field and its value
--
-- Returns 1 if there was no gate before, and 0 otherwise. It is safe to run twice.
local gate = KEYS[1]
-- pcall returns a table if the key has another type.
local durable = redis.pcall('HGET', gate, 'durable')
local created = 1 - redis.call('UNLINK', gate)
if tonumber(ARGV[1]) <= 0 then
  return 0
end
if type(durable) == 'string' then
  redis.call('HSET', gate, 'durable', durable)
end
redis.call('HSET', gate, unpack(ARGV, 2))
redis.call('PEXPIRE', gate, ARGV[1])
return created
