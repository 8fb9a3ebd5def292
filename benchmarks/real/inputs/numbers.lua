-- Loops over integers, floats and arrays.
local composite, primes = {}, 0
for n = 1, 150000 do composite[n] = false end
for n = 2, #composite do
  if not composite[n] then
    primes = primes + 1
    for multiple = n * n, #composite, n do composite[multiple] = true end
  end
end

local steps = 0
for row = -40, 40 do
  for column = -80, 20 do
    local x, y, left = 0.0, 0.0, 60
    while left > 0 and x * x + y * y < 4 do
      x, y, left = x * x - y * y + column / 40, 2 * x * y + row / 40, left - 1
    end
    steps = steps + left
  end
end

local state = 1
for _ = 1, 200000 do
  state = state ~ state << 13
  state = state ~ state >> 7
end
print(primes, steps, state)
