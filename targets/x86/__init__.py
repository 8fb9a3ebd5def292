"""x86-64 output. `listing` makes one list of real instructions, which `att` spells and `encoding`
turns into bytes."""
