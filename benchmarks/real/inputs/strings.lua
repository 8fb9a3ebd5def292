-- Building, matching and compiling text.
local words, state = {}, 1
for index = 1, 12000 do
  local letters = {}
  for place = 1, 2 + index % 5 do
    state = (state * 1103515245 + 12345) % 2147483648
    letters[place] = string.char(97 + (state >> 16) % 6)
  end
  words[index] = table.concat(letters)
end

local text, counts, different = table.concat(words, " "), {}, 0
for word in text:gmatch("%a+") do
  if not counts[word] then different = different + 1 end
  counts[word] = (counts[word] or 0) + 1
end
local _, doubled = text:gsub("(%a)%1", string.upper)

local lines = {"local t = {}"}
for index = 1, 4000 do
  lines[index + 1] = ("if not t.%s then t.%s = %d * 2 + #t end"):format(words[index], words[index], index)
end
print(different, doubled, load(table.concat(lines, "\n") .. " return t.ab")())
