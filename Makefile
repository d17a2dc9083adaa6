# Every target sets up what it needs in .venv, given Python, make and compilers for C and C++.
PYTHON ?= python3
BIN := .venv/bin
C_SOURCES := $(wildcard csrc/*.c csrc/*/*.c)
C_HEADERS := $(wildcard csrc/*.h csrc/*/*.h csrc/*/*/*.h csrc/*/*.def)
C_FLAGS := -std=c11 -pthread -Icsrc -Wall -Wextra -Wpedantic -Wshadow -Werror

.PHONY: demo test test-slow test-deep lint bench bench-ratios bench-check race reproduction clean
.PHONY: asan tsan aarch64 stress spin proofs fuzz mutants-reference mutants-engine
.PHONY: wheel package package-all

demo: .venv/with-demo
	$(BIN)/passcode demo $(FILE)

# These need threads that really race, and so the CPUs to themselves.
RACING := tests/fast/test_against_reference.py tests/faults/test_interrupts.py
PARALLEL_PYTEST := $(BIN)/pytest -p no:benchmark --numprocesses=2 --dist=worksteal
# Or each of the many processes that the tests start would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
test: .venv/with-test
	$(PARALLEL_PYTEST) -m 'not slow' $(RACING:%=--ignore=%)
	$(BIN)/pytest $(RACING)

test-slow: .venv/with-test
	$(PARALLEL_PYTEST) -m slow

test-deep: .venv/with-test
	HYPOTHESIS_PROFILE=deep $(BIN)/pytest -m hypothesis

# mypy cannot follow the mapping of four folders onto one package, so it gets a copy laid out as one.
lint: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed && cp -R api build/typed/passcode
	cp -R reference fast proofs_check build/typed/passcode
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p passcode
	$(CC) $(C_FLAGS) -fsyntax-only $(C_SOURCES) examples/*.c

# DATA is a folder of LIBSVM files. Without it, the data is generated.
BASE ?= HEAD
bench: .venv/with-bench
	PASSCODE_DATA=$(DATA) $(BIN)/python -m benchmarks.track '$(BASE)' $(OPTIONS)

bench-ratios: .venv/with-bench
	PASSCODE_DATA=$(DATA) $(BIN)/pytest benchmarks --capture=no --benchmark-autosave \
	    --ignore=benchmarks/test_against_base.py

bench-check: .venv/with-test
	$(BIN)/pytest benchmarks --benchmark-disable

race: .venv/with-bench
	$(BIN)/python -m benchmarks.race $(DATA) $(OPTIONS)

reproduction: .venv/with-bench
	$(BIN)/python -m benchmarks.reproduction $(or $(DATA),$(error set DATA to a folder)) $(SETS)

# docs/reliability.md says what each of the following checks, and which tools it needs.
asan tsan aarch64:
	$(MAKE) --silent -f tests/csrc/driver/Makefile BUILD=$@

# The oracle on solvers with real races, which need two idle cores.
stress: .venv/with-test
	PASSCODE_STRESS_RUNS=$(or $(RUNS),1) $(BIN)/pytest tests/faults/test_oracle_on_threads.py

spin:
	tests/csrc/spin/run build/spin

proofs:
	command -v coqc >/dev/null || .ci/install coq
	proofs_check/coq/check build/coq

# Each parser in turn, under libFuzzer. Findings land in build/fuzz.
FUZZ_SECONDS ?= 1200
fuzz:
	tests/fuzz/run rows build/fuzz -max_total_time=$(FUZZ_SECONDS)
	tests/fuzz/run weights build/fuzz -max_total_time=$(FUZZ_SECONDS)

mutants-reference: .venv/with-test $(BIN)/mutmut
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/mutation/reference

mutants-engine: .venv/with-test
	$(BIN)/python tests/mutation/engine.py

# Built from the sdist, into dist/. auditwheel tags it with the oldest glibc that it can run on.
wheel: $(BIN)/auditwheel
	rm -rf build/wheel dist/*.whl
	$(BIN)/python -m build --outdir build/wheel
	PATH="$(CURDIR)/$(BIN):$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl

# The oldest NumPy that we support runs on Python 3.10 and 3.11 only, so PYTHON must be one of them.
package: wheel
	tests/packaging/run wheel:oldest:$(PYTHON) wheel:newest:$(PYTHON) git:newest:$(PYTHON)

PYTHONS ?= python3.10 python3.11 python3.12 python3.13
package-all: wheel
	tests/packaging/run $(PYTHONS:%=wheel:newest:%) wheel:oldest:$(firstword $(PYTHONS)) \
	    $(foreach source,sdist git,$(source):oldest:$(firstword $(PYTHONS)) \
	                               $(source):newest:$(lastword $(PYTHONS)))

clean:
	rm -rf .venv build dist *.egg-info fast/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml setup.py $(C_SOURCES) $(C_HEADERS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter demo,$*),,[$*])'
	touch $@

$(BIN)/mutmut: | .venv/with-test
	$(BIN)/python -m pip install --quiet 'mutmut>=3.8'

$(BIN)/auditwheel: | $(BIN)/python
	$(BIN)/python -m pip install --quiet build 'auditwheel>=6' patchelf
