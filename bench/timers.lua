-- Makes, fires and closes arg[1] timers with luv, with timeouts below arg[2] ms,
-- and prints the nanoseconds of a warm round.
local uv = require("luv")
local spread, elapsed = tonumber(arg[2])
for _ = 1, 3 do
  collectgarbage()
  local from = uv.hrtime()
  for i = 1, tonumber(arg[1]) do
    local timer = uv.new_timer()
    timer:start(i * 7919 % spread, 0, function() timer:close() end)
  end
  uv.run()
  elapsed = uv.hrtime() - from
end
print(string.format("%.0f", elapsed))
