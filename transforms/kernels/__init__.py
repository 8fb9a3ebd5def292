"""Makes `linalg` ops and nests of loops fast, while their arrays are still `memref`s.

`fusion` joins `linalg` ops. `tiling` reads a nest into the tree of `analysis/nests`, has `schedule`
rearrange that, and has `emission` write it out behind the run-time tests of `overlap`.
"""

PASSES: dict[str, str] = {
    "kernel-fuse": "passes:FusePass",
    "kernel-tile": "passes:TilePass",
}
