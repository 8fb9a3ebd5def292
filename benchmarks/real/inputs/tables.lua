-- Allocation, collection and sorting.
local function tree(depth)
  if depth == 0 then return {} end
  return {left = tree(depth - 1), right = tree(depth - 1)}
end

local function size(node)
  if not node.left then return 1 end
  return 1 + size(node.left) + size(node.right)
end

local nodes = 0
for _ = 1, 12 do nodes = nodes + size(tree(11)) end

local numbers, state = {}, 1
for index = 1, 15000 do
  state = (state * 1103515245 + 12345) % 2147483648
  numbers[index] = state
end
table.sort(numbers, function(a, b) return a > b end)
print(nodes, numbers[1], numbers[#numbers // 2])
