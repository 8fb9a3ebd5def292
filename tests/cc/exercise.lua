-- Goes through Lua's compiler, interpreter, collector and libraries, printing as it goes.

local function show(...) print(table.concat({ ... }, " ")) end

-- Numbers, at the edges of both kinds.
local numbers = { 0, 1, -1, 7, -7, 63, 64, math.maxinteger, math.mininteger, 0.5, -2.75, 1e308, 2^53 }
local operators = { "+", "-", "*", "/", "//", "%", "^", "&", "|", "~", "<<", ">>", "<", "<=", "==" }
for _, operator in ipairs(operators) do
  local apply = load("local a, b = ... return a " .. operator .. " b", "=operator")
  for _, a in ipairs(numbers) do
    local row = {}
    for i, b in ipairs(numbers) do
      local _, result = pcall(apply, a, b)
      row[i] = result ~= result and "nan" or tostring(result)
    end
    show(operator, table.unpack(row))
  end
end
show(("%.17g %a %5d %x %q"):format(math.sin(1), math.sqrt(2), 42, -1, 0.1), tonumber("0x1p-3"))
math.randomseed(42)
show(math.random(1000000), math.random(), math.fmod(-7, 3), math.floor(-3.5), math.ult(1, -1) and 1)

-- Strings.
local text = ("the quick brown fox (jumps (over)) the lazy dog "):rep(20)
show(text:gsub("(%w+) (%w+)", "%2 %1"))
show(text:find("%b()"), text:match("%f[%a]l%a+"), text:upper():reverse():sub(-30))
show(string.unpack("<i3>I8dz", string.pack("<i3>I8dz", -5, 1 << 40, math.pi, "zero")))
for position, code in utf8.codes("añ€😀") do show(position, code, utf8.char(code)) end

-- Tables, and the collector in both of its modes.
local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
for _, mode in ipairs({ "generational", "incremental" }) do
  collectgarbage(mode)
  local weak, finalised, total = setmetatable({}, { __mode = "v" }), 0, 0
  for i = 1, 200 do
    weak[i] = setmetatable({}, { __gc = function() finalised = finalised + 1 end })
    total = total + size(tree(i % 10))
  end
  collectgarbage()
  collectgarbage()
  show(mode, total, finalised, #weak)
end
local shuffled = {}
for i = 1, 5000 do shuffled[i] = i * 7919 % 10007 end
table.sort(shuffled, function(a, b) return a > b end)
show(table.unpack(table.move(shuffled, 2500, 2510, 1, {})))

-- Control: errors unwind by longjmp, also through coroutines.
local squares = coroutine.wrap(function()
  for i = 1, 5 do pcall(coroutine.yield, i * i) end
  error({ code = 3 })
end)
show(squares(), squares(), squares(), squares(), squares(), select(2, pcall(squares)).code)
local function endless(n) return 1 + endless(n + 1) end
show(select(2, pcall(endless, 1)):match("stack overflow"))
do
  local guard <close> = setmetatable({}, { __close = function() show("closed") end })
  goto done
  show("skipped")
  ::done::
end
show(select(2, load("x = = 1", "=chunk")))
show(load(string.dump(function(...) return select("#", ...) * 1.5 end))(nil, nil, nil))

-- The system.
local file = io.tmpfile()
file:write(12.5, " 0x10\n", "line\n"):seek("set")
show(file:read("n", "n", "l", "a"))
show(os.date("!%Y-%m-%d %H:%M", 1e9), debug.getinfo(1, "l").currentline)
