"""Our register allocator, on xDSL's own machine dialects."""

PASSES = {"lowerdeck-allocate-registers": "allocate_registers:AllocateStockRegistersPass"}
