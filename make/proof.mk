# Measuring the suite by breaking a copy of the reference (docs/proof.md).

MUTANTS_SEED ?= 24
# How many to draw from our library, and from the authors' crates. 0 leaves that subject out.
MUTANTS_DRAWN ?= 680
CRATE_MUTANTS_DRAWN ?= 200

proof = PYTHONPATH=conformance/proof $(VENV)/bin/python -B -m hurray_proof --build $(BUILD) \
	-DCMAKE_PREFIX_PATH="$(abspath $(BUILD))/deps/usr"

.PHONY: mutants test-checks test-wrong
FULL_CHECKS += test-checks test-wrong

mutants: tools clang-packages $(VENV)/.installed ## Score the suite on mechanical changes to two implementations; needs cargo
	CARGO="$(CARGO)" $(proof) mutants --seed $(MUTANTS_SEED) --count $(MUTANTS_DRAWN) \
		--crate-count $(CRATE_MUTANTS_DRAWN)

test-checks: tools clang-packages $(VENV)/.installed ## Switch off each of the library's checks: the suite must notice
	$(proof) checks

test-wrong: tools clang-packages $(VENV)/.installed ## Grade realistic wrong implementations: the report must say why
	$(proof) wrong
