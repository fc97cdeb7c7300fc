-- Makes, fires and closes arg[1] timers with luv, and prints the nanoseconds of a warm round.
local uv = require("luv")
local elapsed
for _ = 1, 3 do
  collectgarbage()
  local from = uv.hrtime()
  for _ = 1, tonumber(arg[1]) do
    local timer = uv.new_timer()
    timer:start(0, 0, function() timer:close() end)
  end
  uv.run()
  elapsed = uv.hrtime() - from
end
print(string.format("%.0f", elapsed))
