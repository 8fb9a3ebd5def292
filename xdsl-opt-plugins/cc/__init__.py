"""A C compiler for build systems: clang's driver plans, and we take the step from IR to assembly.

`command_line` sorts GCC's words, `clang_flags` says what clang is told, `plan` reads the jobs that
its driver would run, and `driver` runs them. `stamp` is for ccache and distcc. Only `code` imports
xDSL, so a command that compiles nothing starts quickly.
"""
