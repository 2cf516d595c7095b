# SPDX-License-Identifier: MIT
# The tests, the benchmarks, the demo and the linters.

# The kselftest harness and checkpatch come from a Linux tree, by default Debian's linux-source.
LINUX ?= $(shell scripts/linux-source)
HARNESS := $(BUILD)/tests/harness/kselftest_harness.h
TEST_FLAGS := -I. -isystem $(dir $(HARNESS)) -pthread -Wno-unused-parameter -Wno-missing-prototypes -Wno-shadow

SELFTESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/selftests/*.c))
SELFTESTS += $(BUILD)/tests/selftests/exact-clang $(BUILD)/tests/selftests/exact-O0
TORTURES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/torture/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
PRELOADS := $(patsubst tests/support/%.c,$(BUILD)/tests/%.so,$(wildcard tests/support/*.c))
EXAMPLES := $(patsubst docs/%.c,$(BUILD)/%,$(wildcard docs/examples/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

# The selftests use the library that ships, and a second copy of its insides to read CPUID and rings.
SELFTEST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/selftests/support/*.c)) \
	$(BUILD)/librawpmu.a $(BUILD)/tests/insides.a
LINK_TEST = mkdir -p $(@D) && $(COMPILE) $(TEST_FLAGS) $(LDFLAGS) $(filter %.c %.o %.a,$^) $(LDLIBS) -lz -lm -o $@

$(BUILD)/tests/insides.a: $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

$(HARNESS):
	@mkdir -p $(@D)
	cp $(LINUX)/tools/testing/selftests/kselftest.h $(LINUX)/tools/testing/selftests/$(@F) $(@D)

$(BUILD)/tests/selftests/%: tests/selftests/%.c $(SELFTEST_OBJECTS) $(HARNESS)
	$(LINK_TEST)
$(BUILD)/tests/selftests/released: $(BUILD)/obj/tests/selftests/released/program.o
$(BUILD)/tests/selftests/exact-clang: private override CC := clang
$(BUILD)/tests/selftests/exact-O0: private override CFLAGS += -O0
$(addprefix $(BUILD)/tests/selftests/exact-,clang O0): tests/selftests/exact.c $(SELFTEST_OBJECTS) $(HARNESS)
	$(LINK_TEST)

$(BUILD)/tests/torture/%: tests/torture/%.c $(SELFTEST_OBJECTS)
	$(LINK_TEST) -static -s

ALLOCATORS := malloc calloc realloc reallocarray strdup strndup open_memstream mmap
$(BUILD)/tests/unit/allocation: private override LDFLAGS += $(ALLOCATORS:%=-Wl,--wrap=%)
$(BUILD)/tests/unit/lab_decode: $(BUILD)/obj/tests/lab/model/decode.o
$(BUILD)/tests/unit/%: tests/unit/%.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS) $(HARNESS)
	$(LINK_TEST)

$(BUILD)/tests/bench/probes: private LDLIBS += -lpapi
$(BUILD)/tests/bench/report: tests/bench/report.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	$(LINK_TEST)
$(BUILD)/tests/programs/hotspots: private override CFLAGS += -g -fno-omit-frame-pointer
$(BUILD)/tests/programs/%: tests/programs/%.c $(BUILD)/librawpmu.a
	$(LINK_TEST)
$(BUILD)/tests/bench/%: tests/bench/%.c $(BUILD)/librawpmu.a
	$(LINK_TEST)

$(BUILD)/tests/%.so: tests/support/%.c
	$(LINK_TEST) -shared -fPIC

$(BUILD)/examples/%: docs/examples/%.c $(BUILD)/librawpmu.a
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Ilib/include $(CFLAGS) $(LDFLAGS) $^ -o $@

# The fuzzers need a library that reports its coverage. The host tests run on that build too.
SANITIZE := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
ifeq ($(CFLAGS),$(SANITIZE))
$(BUILD)/rawpmu: $(BUILD)/obj/tests/sanitizer/leaks.o
$(BUILD)/rawpmu: private override LDFLAGS += -Wl,--wrap=exit
endif
$(FUZZERS) $(UNIT_TESTS) $(BUILD)/tests/bench/report: private LDLIBS += $(ANALYSIS_LIBS)
$(BUILD)/tests/fuzz/%: tests/fuzz/%.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	$(LINK_TEST) -fsanitize=fuzzer

.PHONY: test-programs selftests sanitized sanitized-programs test bench demo lint torture mutations
.PHONY: abi-baseline prepare-tests
selftests: $(SELFTESTS)
test-programs: all $(SELFTESTS) $(TORTURES) $(UNIT_TESTS) $(BENCHMARKS) $(PROGRAMS) $(EXAMPLES) \
	$(PRELOADS)
sanitized-programs: $(FUZZERS) $(UNIT_TESTS) $(BUILD)/rawpmu
sanitized:
	@$(MAKE) BUILD=$(BUILD)/asan EVENT_DIR=$(EVENT_DIR) CC=clang CFLAGS='$(SANITIZE)' sanitized-programs
	@$(MAKE) BUILD=$(BUILD)/tsan CC=clang CFLAGS='-O1 -g -fsanitize=thread' $(BUILD)/tsan/tests/unit/ring

abi-baseline: $(BUILD)/$(SONAME)
	tests/abi/describe >tests/abi/librawpmu.abi

JOBS := -s -j$(shell nproc)

prepare-tests:
	@scripts/need $$(cat tests/packages) $$(command -v rustc >/dev/null || echo rustc)
	@tests/lab/debug-kernel
	@$(MAKE) $(JOBS) events test-programs $(LAB_KERNELS:%=lab-%)

test: prepare-tests
	@$(MAKE) $(JOBS) sanitized
	@tests/run.py $(TESTS)

SEED ?= 1
torture: prepare-tests
	@tests/run.py --torture $(SEED)

mutations:
	@scripts/need $$(cat tests/packages)
	@tests/lab/setup
	@tests/mutations.py

bench:
	@scripts/need gcc libc6-dev libpapi-dev python3
	@$(MAKE) $(JOBS) all $(BENCHMARKS)
	@tests/bench/run

demo:
	@scripts/need gcc libc6-dev
	@$(MAKE) $(JOBS) all events $(EXAMPLES)
	@scripts/demo

lint:
	@LINUX=$(LINUX) scripts/lint
