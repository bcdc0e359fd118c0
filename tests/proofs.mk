# The tests that need a build of their own, or a long time. docs/testing.md describes them.

.PHONY: gpu-test bits bits-unoptimised bits-simde races fuzz fuzzers coverage every-f32

# The same bits, in the builds that `make test` does not cover.

bits: bits-unoptimised $(if $(filter avx512,$(ISAS)),bits-simde)

bits-unoptimised:
	@$(MAKE) BUILD=$(BUILD)/O0 NATIVE=1 CFLAGS=-O0 $(BUILD)/O0/twill
	@$(PYTHON) tests/run.py --build $(BUILD)/O0 --slow bits

# These come before the library, whose own AVX-512 kernels are then never linked.
SIMDE_OBJECTS := $(BUILD)/simde/kernel/dispatch.o $(BUILD)/simde/jit/vector_loop.o \
    $(foreach bits,32 64,$(REAL_SOURCES:%.c=$(BUILD)/%_simde_f$(bits).o))
SIMDE_TESTS := $(addprefix $(BUILD)/simde/,$(call programs_in,kernel cpu))
ISA_FLAGS_simde := -DISA_AVX512 -mavx2 -mfma -mf16c -isystem tests/kernel/simde -O1 -g0 -Wno-psabi
$(foreach bits,32 64,$(eval $(call kernel_rule,simde,$(bits))))

$(BUILD)/simde/kernel/dispatch.o $(BUILD)/simde/jit/vector_loop.o: $(BUILD)/simde/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) -DAVX512_IS_EMULATED -c $< -o $@

$(BUILD)/simde/twill: $(MAIN) $(SIMDE_OBJECTS) $(CORE)
	$(LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/simde/tests/%_test: $(BUILD)/tests/%_test.o $(BUILD)/tests/harness/check.o \
    $(SIMDE_OBJECTS) $(CORE)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARIES) -o $@

bits-simde: $(BUILD)/simde/twill $(SIMDE_TESTS)
	@TWILL_ISA=avx512 $< version >/dev/null
	@$(PYTHON) tests/run.py --build $(BUILD)/simde --slow bits kernel cpu

$(BUILD)/every_f32: $(BUILD)/tests/kernel/every_f32.o $(CORE)
	$(LINK) $^ $(LIBRARIES) -o $@

every-f32: $(BUILD)/every_f32
	@$< $(FUNCTIONS)

# The GPU's kernels, on implementations of OpenCL that run on the CPU.

$(BUILD)/tests/gpu/nvrtc_tool: $(BUILD)/tests/gpu/nvrtc_tool.o $(CORE)
	$(LINK) $^ $(LIBRARIES) -o $@

gpu-test: $(BUILD)/twill $(BUILD)/tests/gpu/nvrtc_tool
	@PYTHONPATH=tests $(PYTHON) -m gpu.on_devices $(BUILD) "$$K"

# The tests that start threads of their own, with the whole library under ThreadSanitizer.

RACE_TESTS := $(addprefix $(BUILD)/tsan/, \
    $(basename tests/base/pool_test.c tests/parallel/workers_test.c \
    $(wildcard tests/base/runtimes_test.c)))

races:
	@$(MAKE) BUILD=$(BUILD)/tsan PORTABLE=1 CFLAGS='-O0 -g1 -fsanitize=thread' $(RACE_TESTS)
	@$(foreach test,$(RACE_TESTS),$(test) &&) true

# Fuzzing. Each tests/fuzz/NAME_fuzzer.c is a program of its own.

FUZZERS ?= $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZ_SECONDS ?= 600

$(BUILD)/%_fuzzer: $(BUILD)/tests/fuzz/%_fuzzer.o $(BUILD)/tests/fuzz/harness.o $(CORE)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=module_find $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES) -o $@

$(BUILD)/source_fuzzer $(BUILD)/evaluator_fuzzer: $(BUILD)/tests/fuzz/graft.o

fuzzers:
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=1 PORTABLE=1 \
	    CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp' \
	    KERNEL_FLAGS='-fno-sanitize=fuzzer-no-link,pointer-overflow -fno-sanitize-address-use-after-scope' \
	    $(FUZZERS:%=$(BUILD)/fuzz/%_fuzzer)

fuzz: fuzzers $(BUILD)/twill
	@$(PYTHON) tests/fuzz/run.py $(BUILD) $(FUZZ_SECONDS) $(FUZZERS)

# Coverage of lines. The kernels are counted in their portable form, which has all of loops/.

coverage:
	@find $(BUILD)/coverage -name '*.gcda' -delete 2>/dev/null || true
	@$(MAKE) BUILD=$(BUILD)/coverage CC=gcc PORTABLE=1 CFLAGS='-Og --coverage' test
	@$(PYTHON) tests/harness/coverage.py $(BUILD)/coverage

-include $(wildcard $(SIMDE_OBJECTS:.o=.d))
