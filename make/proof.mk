# Measuring the suite by breaking a copy of the reference (docs/proof.md).

MUTANTS_SEED ?= 20
MUTANTS_DRAWN ?= 417

proof = PYTHONPATH=conformance/proof $(VENV)/bin/python -B -m hurray_proof --build $(BUILD) \
	-DCMAKE_PREFIX_PATH="$(abspath $(BUILD))/deps/usr"

.PHONY: mutants test-checks test-wrong
FULL_CHECKS += test-checks test-wrong

mutants: tools clang-packages $(VENV)/.installed ## Score the suite on mechanical changes to the reference
	$(proof) mutants --seed $(MUTANTS_SEED) --count $(MUTANTS_DRAWN)

test-checks: tools clang-packages $(VENV)/.installed ## Switch off each of the library's checks: the suite must notice
	$(proof) checks

test-wrong: tools clang-packages $(VENV)/.installed ## Grade realistic wrong implementations: the report must say why
	$(proof) wrong
