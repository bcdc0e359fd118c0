# make                builds twill, libtwill.a and libtwill.so in $(BUILD)
# make install        puts them, the header and the manual under PREFIX; make uninstall removes them
# make dist           packs the same as a tarball in $(BUILD)
# make test           builds and runs the tests; K=text picks by name, FOLDERS='a b' by folder
# make quick          does so without the lengthy ones
# make selfhost-test  compares twill with the implementation in selfhost/
# make gpu-test       runs the kernels of the GPU on PoCL and Oclgrind
# make bits races fuzz coverage every-f32   are the tests that need a build or a long time
# make bench          times twill beside its peers, which PYTHON=path must have
# make audit          compares std with its peers, likewise; SUBJECTS='nn loss' picks some
# make tidy           runs clang-tidy
# make reference      rewrites the reference pages in docs/
#
# PREFIX=dir      is /usr/local unless set, and DESTDIR=dir goes in front of it
# BUILD=dir       keeps a second configuration apart from the first
# WERROR=1        turns warnings into errors
# SANITIZE=1      adds AddressSanitizer and UndefinedBehaviorSanitizer
# PORTABLE=1      builds only the portable kernels
# NATIVE=1        leaves out the AVX-512 kernels if this processor cannot run them
# EMULATOR=cmd    runs the tests of a cross build, such as EMULATOR=qemu-aarch64

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PYTHON ?= python3

# The numeric contract needs -ffp-contract=off, so it does not live in CFLAGS.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -Isrc -Iinclude -I$(BUILD)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror=switch \
    $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined \
    -fsanitize=float-cast-overflow -fno-sanitize-recover=all -DTWILL_SANITIZE)

# One set of objects serves the binary and both libraries. The last two flags keep calls direct,
# and the thread's Context one load away, as they are in a program.
PLACEMENT := -fPIC -fvisibility=hidden -ftls-model=initial-exec
COMPILE = $(CC) $(LANGUAGE) $(PLACEMENT) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) \
    -pthread -MMD -MP
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -pthread

# dlopen is part of libc from glibc 2.34 on, and there -ldl adds nothing.
LIBRARIES := -lm -ldl

.PHONY: all install uninstall dist test quick selfhost-test bench audit tidy reference clean
.SECONDARY:
.DELETE_ON_ERROR:
PRODUCTS := $(BUILD)/twill $(BUILD)/libtwill.a $(BUILD)/libtwill.so
all: $(PRODUCTS)

# Kernels: every file of src/kernel/loops/ is built once per instruction set and float type.

MACHINE := $(shell $(CC) -dumpmachine)
WITHOUT_AVX512 := $(if $(NATIVE),$(shell grep -q avx512f /proc/cpuinfo || echo 1))
X86_ISAS := avx2 $(if $(WITHOUT_AVX512),,avx512)
ISAS := portable $(if $(PORTABLE),,$(if $(filter x86_64%,$(MACHINE)),$(X86_ISAS)) \
    $(if $(filter aarch64% arm64%,$(MACHINE)),neon))
ISA_FLAGS_portable := -DISA_PORTABLE
ISA_FLAGS_avx2 := -DISA_AVX2 -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 := -DISA_AVX512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mf16c
ISA_FLAGS_neon := -DISA_NEON
REAL_SOURCES := $(wildcard src/kernel/loops/*.c)

# In unrolled code these two checks triple the time to build. Every access is still checked.
KERNEL_FLAGS := $(if $(SANITIZE),-fno-sanitize-address-use-after-scope -fno-sanitize=pointer-overflow)

# Without AVX-512, the row of dispatch's table that this processor never picks links to AVX2.
$(BUILD)/src/kernel/dispatch.o: LANGUAGE += $(if $(PORTABLE),-DPORTABLE_ONLY) \
    $(if $(WITHOUT_AVX512),$(foreach bits,32 64,-Dtarget_avx512_f$(bits)=target_avx2_f$(bits)))

define kernel_rule
KERNEL_OBJECTS += $(REAL_SOURCES:%.c=$(BUILD)/%_$(1)_f$(2).o)
$(BUILD)/%_$(1)_f$(2).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(KERNEL_FLAGS) $$(ISA_FLAGS_$(1)) -DREAL_BITS=$(2) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(foreach bits,32 64,$(eval $(call kernel_rule,$(isa),$(bits)))))

# The standard library is compiled in. A folder's time changes when a module leaves it.

STD_MODULES := $(sort $(wildcard std/*.tw std/*/*.tw))

$(BUILD)/std_modules.c: src/base/embed.sh $(STD_MODULES) $(sort $(dir $(STD_MODULES)))
	@mkdir -p $(@D)
	sh $< vm/std_modules.h StdModule std_modules '' .tw $(STD_MODULES) > $@

# So is the text of the GPU's kernels, with the formulas that they share with the CPU's.

KERNEL_FILES := $(sort $(wildcard src/gpu/text/* src/kernel/math/*)) src/kernel/scan_kind.h \
    src/kernel/simd/wide_multiply.h

$(BUILD)/kernel_files.c: src/base/embed.sh $(KERNEL_FILES)
	@mkdir -p $(@D)
	sh $< gpu/source.h KernelFile kernel_files src/ '' $(KERNEL_FILES) > $@

EMBEDDED := $(BUILD)/std_modules.o $(BUILD)/kernel_files.o

$(EMBEDDED): %.o: %.c
	$(COMPILE) -c $< -o $@

# The binary. All but its entry point is also an archive, for the tests to link.

CORE := $(BUILD)/core.a
SOURCES := $(filter-out $(REAL_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
MAIN := $(BUILD)/src/tools/cli/main.o
OBJECTS := $(filter-out $(MAIN),$(SOURCES:%.c=$(BUILD)/%.o)) \
    $(KERNEL_OBJECTS) $(EMBEDDED)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(CORE): $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/twill: $(MAIN) $(CORE)
	$(LINK) $^ $(LIBRARIES) -o $@

# The libraries. In the static one, all is joined in one object, so that every name but those of
# include/twill.h can be made local. The shared one stays loaded, since its threads do.

VERSION = $(shell sed -n 's/^.define TWILL_VERSION "\(.*\)"/\1/p' include/twill.h)
SONAME = libtwill.so.$(firstword $(subst ., ,$(VERSION)))
API_OBJECTS := $(filter $(BUILD)/src/api/%,$(OBJECTS))
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

$(BUILD)/libtwill.a: $(CORE)
	$(CC) -r -nostdlib $(API_OBJECTS) $< -o $(BUILD)/libtwill.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libtwill.o
	@rm -f $@
	@$(AR) qcs $@ $(BUILD)/libtwill.o
	@rm $(BUILD)/libtwill.o

$(BUILD)/libtwill.so: $(CORE)
	$(filter-out -static,$(LINK)) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete $(API_OBJECTS) $< \
	    $(LIBRARIES) -o $@
	@ln -sf libtwill.so $(BUILD)/$(SONAME)

# Installing. The tarball holds what a prefix does.

DESTINATION = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
DOCUMENTS = README.md CHANGELOG.md LICENSE docs examples editors
PACKAGE = twill-$(VERSION)-linux-$(firstword $(subst -, ,$(MACHINE)))

# $(call install_into,BINARY,FOLDER)
define install_into
	rm -rf "$(2)/share/doc/twill"
	umask 022 && mkdir -p "$(2)/bin" "$(2)/share/man/man1" "$(2)/share/doc/twill" \
	    "$(2)/include" "$(2)/lib/pkgconfig"
	install -m 755 $(1) "$(2)/bin/twill"
	install -m 644 include/twill.h "$(2)/include/twill.h"
	install -m 644 $(BUILD)/libtwill.a "$(2)/lib/libtwill.a"
	install -m 755 $(BUILD)/libtwill.so "$(2)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(2)/lib/libtwill.so"
	umask 022 && sed 's/@VERSION@/$(VERSION)/' src/api/twill.pc.in > "$(2)/lib/pkgconfig/twill.pc"
	install -m 644 docs/twill.1 "$(2)/share/man/man1/twill.1"
	cp -R $(DOCUMENTS) "$(2)/share/doc/twill"
	chmod -R a+rX "$(2)/share/doc/twill"
endef

install: $(PRODUCTS)
	$(call install_into,$<,$(DESTINATION))

uninstall:
	rm -f "$(DESTINATION)/bin/twill" "$(DESTINATION)/share/man/man1/twill.1"
	rm -f "$(DESTINATION)/include/twill.h" "$(DESTINATION)/lib/pkgconfig/twill.pc"
	rm -f $(foreach name,libtwill.a libtwill.so $(SONAME),"$(DESTINATION)/lib/$(name)")
	rm -rf "$(DESTINATION)/share/doc/twill"

$(BUILD)/twill-stripped: $(MAIN) $(CORE)
	$(LINK) -s $^ $(LIBRARIES) -o $@

dist: $(BUILD)/twill-stripped $(PRODUCTS)
	$(call install_into,$<,$(BUILD)/$(PACKAGE))
	$(OBJCOPY) --strip-debug $(BUILD)/$(PACKAGE)/lib/libtwill.a
	$(OBJCOPY) --strip-unneeded $(BUILD)/$(PACKAGE)/lib/$(SONAME)
	tar -czf $(BUILD)/$(PACKAGE).tar.gz -C $(BUILD) --sort=name --owner=0 --group=0 $(PACKAGE)
	rm -rf $(BUILD)/$(PACKAGE)

# Tests: each tests/*/*_test.c is a program of its own.

# Only the command line sets these, so that no variable of the environment hides a test.
K :=
FOLDERS :=

# $(call programs_in,FOLDERS) names their tests from $(BUILD).
programs_in = $(basename $(wildcard $(patsubst %,tests/%/*_test.c,$(1))))
UNIT_TESTS := $(addprefix $(BUILD)/,$(call programs_in,$(or $(FOLDERS),*)))

$(BUILD)/tests/%_test: $(BUILD)/tests/%_test.o $(BUILD)/tests/harness/check.o $(CORE)
	$(LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/tools/%: $(BUILD)/tools/%.o $(CORE)
	$(LINK) $^ $(LIBRARIES) -o $@

test quick: $(BUILD)/twill $(UNIT_TESTS) $(BUILD)/tools/list_builtins
	@$(PYTHON) tests/run.py --build $(BUILD) $(if $(EMULATOR),--emulator '$(EMULATOR)') \
	    $(if $(EMULATOR)$(SANITIZE)$(PORTABLE),--slow) $(if $(filter quick,$@),--quick) \
	    -k "$$K" $(FOLDERS)

include tests/proofs.mk

selfhost-test: $(BUILD)/twill $(BUILD)/tools/list_builtins
	@$(PYTHON) tests/selfhost/compare.py $<

# The peak is of fused multiply-adds in this processor's widest vectors.

$(BUILD)/bench/peak: bench/peak.c $(CORE)
	@mkdir -p $(@D)
	$(COMPILE) -march=native -ffp-contract=fast $< $(CORE) $(LIBRARIES) -o $@

bench: $(BUILD)/twill $(BUILD)/bench/peak
	@$(PYTHON) bench/run.py $<

audit: $(BUILD)/twill
	@PYTHONPATH=tools $(PYTHON) -m audit $< $(SUBJECTS)

reference: $(BUILD)/tools/list_builtins
	$(PYTHON) tools/reference.py $<

# One target a file, so that -j applies. A kernel is read as portable f64, and as f32 in the first
# vector form. The other forms differ in their headers, which one file is enough to bring in.
# The analyzer gets a third of its usual steps for each function, which are most of tidy's time.

TIDY = clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics \
    -Xclang -analyzer-config -Xclang max-nodes=75000
TIDY_ISAS = $(if $(filter $(firstword $(REAL_SOURCES)),$*),$(ISAS),$(wordlist 1,2,$(ISAS)))

tidy: $(addprefix tidy/,$(REAL_SOURCES) $(wildcard tests/*/*.c tools/*.c bench/*.c examples/*.c python/*/*.c) $(SOURCES))

tidy/python/%: LANGUAGE += -isystem \
    $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

tidy/%:
	@$(TIDY)

$(REAL_SOURCES:%=tidy/%): tidy/%:
	@$(foreach isa,$(TIDY_ISAS),$(TIDY) $(ISA_FLAGS_$(isa)) \
	    -DREAL_BITS=$(if $(filter portable,$(isa)),64,32) &&) true

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(MAIN:.o=.d) $(wildcard $(BUILD)/tests/*/*.d $(BUILD)/tools/*.d)
