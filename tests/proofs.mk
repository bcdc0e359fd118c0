# The tests that need a build of their own. docs/testing.md describes them.

.PHONY: fuzz fuzzers

# Fuzzing. Each tests/fuzz/NAME_fuzzer.c is a program of its own.

FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZ_SECONDS ?= 600

$(BUILD)/%_fuzzer: $(BUILD)/tests/fuzz/%_fuzzer.o $(BUILD)/tests/fuzz/harness.o $(BUILD)/libtwill.a
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=module_find $^ -lm -o $@

fuzzers:
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=1 ONLY_ISA=portable \
	    CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link' \
	    KERNEL_FLAGS='-fno-sanitize=fuzzer-no-link,pointer-overflow -fno-sanitize-address-use-after-scope' \
	    $(FUZZERS:%=$(BUILD)/fuzz/%_fuzzer)

fuzz: fuzzers $(BUILD)/twill
	@$(PYTHON) tests/fuzz/run.py $(BUILD) $(FUZZ_SECONDS) $(FUZZERS)
