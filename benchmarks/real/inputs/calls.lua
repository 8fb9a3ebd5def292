-- Recursion, closures, methods and coroutines.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local Account = {}
Account.__index = Account
function Account:pay(amount) self.balance = self.balance + amount end

local function counter()
  local count = 0
  return function() count = count + 1; return count end
end

local account, ticket = setmetatable({balance = 0}, Account), counter()
for _ = 1, 100000 do account:pay(ticket() % 7) end

local total = 0
for square in coroutine.wrap(function() for n = 1, 20000 do coroutine.yield(n * n) end end) do
  total = total + square
end
print(fibonacci(26), account.balance, total)
