PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

LLVM := llvm-22 llvm-22-dev clang-14 clang-22 lld-22 libclc-22 mlir-22-tools
CROSS := qemu-user gdb-multiarch gcc g++ \
	gcc-riscv64-linux-gnu g++-riscv64-linux-gnu libc6-dev-riscv64-cross \
	gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross
JAVA := default-jdk-headless libjbzip2-java libjzlib-java libjama-java \
	libcommons-lang3-java libcommons-math3-java libguava-java \
	libasm-java libgoogle-gson-java libslf4j-java junit4 librhino-java libjackson2-databind-java \
	libguice-java libyaml-snake-java libpicocli-java libbsh-java \
	libjsoup-java libcommons-codec-java libcommons-io-java libcommons-compress-java \
	libcommons-csv-java libjoda-time-java libh2-java antlr4
BUILD_SYSTEMS := cmake meson ninja-build autoconf automake libtool ccache distcc python3
INPUTS := csmith libcsmith-dev libstb-dev libxxhash-dev fonts-dejavu-core graphviz locales chromium

.PHONY: demo test proofs lint docs figures tables deps

demo: .venv/installed
	@echo '--- examples/example.mlir'
	@$(BIN)/xdsl-opt examples/example.mlir
	@echo '--- xdsl-opt -p sextw-removal examples/example.mlir'
	@$(BIN)/xdsl-opt -p sextw-removal examples/example.mlir

# The tests start the command thousands of times, and PYTHONDONTWRITEBYTECODE may be set.
test: .venv/installed
	$(BIN)/python -m compileall -q -j 0 -x '^\./(\.|tests/|build/)' .
	$(BIN)/pytest -n auto $(ARGS)

# `make test` proves only a sample of the rules.
proofs: .venv/installed
	$(BIN)/pytest --sweep tests/cli/test_rules.py::test_every_rule_of_ours_is_right \
		tests/codegen/test_rules.py::test_each_integer_rule_of_rv64_is_proved

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

docs: .venv/installed
	$(BIN)/python docs/reference/generate.py

figures: .venv/installed
	$(BIN)/python benchmarks/headline.py

# The libraries are static because the shared one hides the names of operands.
TABLES := dialects/mach/tables
tables: SHELL := bash -o pipefail
tables:
	mkdir -p build
	clang++-22 $$(llvm-config-22 --cxxflags) $(TABLES)/generate.cpp -o build/generate-tables \
		-fuse-ld=lld -Wl,--gc-sections -l:libz.so.1 -l:libzstd.so.1 \
		$$(llvm-config-22 --link-static --ldflags --libs riscv amdgpu aarch64 x86)
	for target in riscv64 amdgcn aarch64 x86_64; do for part in opcodes registers; do \
		build/generate-tables $$target $$part < $(TABLES)/operand_names.txt | xz > build/table.xz \
			&& mv build/table.xz $(TABLES)/$$target.$$part.xz || exit; \
	done; done

deps:
	$(SUDO) apt-get update -qq
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
		$(LLVM) $(CROSS) $(JAVA) $(BUILD_SYSTEMS) $(INPUTS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
