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
READING_BENCHMARKS := $(addprefix $(BUILD)/tests/bench/,flight flow report)
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c)) $(BUILD)/tests/programs/growing_map
PRELOADS := $(patsubst tests/support/%.c,$(BUILD)/tests/%.so,$(wildcard tests/support/*.c))
EXAMPLES := $(patsubst docs/%.c,$(BUILD)/%,$(wildcard docs/examples/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

include tests/programs/hooked/hooked.mk
PROGRAMS += $(HOOKED_PROGRAMS)
include tests/bench/bench.mk

# The selftests use the library that ships, and a second copy of its insides to read CPUID and rings.
SELFTEST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/selftests/support/*.c)) \
	$(BUILD)/librawpmu.a $(BUILD)/tests/insides.a
LINK_TEST = mkdir -p $(@D) && $(COMPILE) $(TEST_FLAGS) $(LDFLAGS) $(filter %.c %.o %.a,$^) $(LDLIBS) -lzstd -lz -lm -o $@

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

# It is the only test of the build for TSan, which then need not compile the rest of the analysis.
$(BUILD)/tests/unit/ring: tests/unit/ring.c $(call objects_of,lib/analysis/capture lib/analysis/live) \
		$(LIB_OBJECTS) $(HARNESS)
	$(LINK_TEST) -Wl,--gc-sections

$(BUILD)/tests/bench/probes: private LDLIBS += -lpapi
$(READING_BENCHMARKS): $(BUILD)/%: %.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	$(LINK_TEST)
# A guest can then run it without waiting for the host to read libc.
$(BUILD)/tests/programs/spin: private override LDFLAGS += -static
$(BUILD)/tests/programs/hotspots: private override CFLAGS += -g -fno-omit-frame-pointer
$(BUILD)/tests/programs/%: tests/programs/%.c $(BUILD)/librawpmu.a
	$(LINK_TEST)
$(BUILD)/tests/programs/%: tests/programs/%.cpp $(BUILD)/librawpmu.a
	mkdir -p $(@D) && $(CXX) -Wall -Wextra -Ilib/include $(CFLAGS) $(LDFLAGS) $^ -o $@
$(BUILD)/tests/bench/%: tests/bench/%.c $(BUILD)/librawpmu.a
	$(LINK_TEST)

$(BUILD)/tests/%.so: tests/support/%.c
	$(LINK_TEST) -shared -fPIC

$(BUILD)/examples/%: docs/examples/%.c $(BUILD)/librawpmu.a
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Ilib/include $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

SANITIZE := -O1 -Werror -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
ifeq ($(CFLAGS),$(SANITIZE))
$(BUILD)/rawpmu: $(BUILD)/obj/tests/sanitizer/leaks.o
$(BUILD)/rawpmu: private override LDFLAGS += -Wl,--wrap=exit
endif
$(FUZZERS) $(UNIT_TESTS) $(READING_BENCHMARKS): private LDLIBS += $(ANALYSIS_LIBS)
# Tracing the comparisons of each unknown name with every known one took most of a fuzzer's time.
ifneq ($(findstring fuzzer-no-link,$(CFLAGS)),)
$(BUILD)/obj/lib/common/support/suggest.o: override CFLAGS += -fno-sanitize=fuzzer-no-link
endif
$(BUILD)/tests/fuzz/%: tests/fuzz/%.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	$(LINK_TEST) -fsanitize=fuzzer

.PHONY: selftests host-programs test-programs sanitized-programs sanitized fuzzers abi-baseline
.PHONY: test-packages test-lab check test test-all torture mutations bench demo lint
selftests: $(SELFTESTS)
host-programs: all $(UNIT_TESTS) $(PROGRAMS) $(EXAMPLES) $(PRELOADS) \
	$(addprefix $(BUILD)/tests/selftests/,exact no_pmu races released switches)
test-programs: host-programs $(SELFTESTS) $(TORTURES) $(BENCHMARKS)
sanitized-programs: $(UNIT_TESTS) $(BUILD)/rawpmu

sanitized:
	@$(MAKE) BUILD=$(BUILD)/asan EVENT_DIR=$(EVENT_DIR) HOOK_DIR=$(HOOK_DIR) CC=clang \
		CFLAGS='$(SANITIZE)' sanitized-programs
	@$(MAKE) BUILD=$(BUILD)/tsan CC=clang CFLAGS='-O1 -g -fsanitize=thread' $(BUILD)/tsan/tests/unit/ring
# A library that reports its coverage is much slower, so the fuzzers have a build of their own.
fuzzers:
	@$(MAKE) BUILD=$(BUILD)/fuzz EVENT_DIR=$(EVENT_DIR) CC=clang \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZERS:$(BUILD)/%=$(BUILD)/fuzz/%)

abi-baseline: $(BUILD)/$(SONAME)
	tests/abi/describe >tests/abi/librawpmu.abi

JOBS := -s -j$(shell nproc)

test-packages:
	@scripts/need $$(cat tests/packages) $$(command -v cargo >/dev/null || echo cargo)

check: test-packages
	@$(MAKE) $(JOBS) events host-programs
	@tests/run.py check $(TESTS)

test-lab: test-packages
	@tests/lab/setup kernel-newest kernel-rt peers readers

test: test-lab
	@$(MAKE) $(JOBS) events test-programs sanitized lab-newest lab-rt
	@tests/run.py test $(TESTS)

export SEED ?= 1
test-all: test-packages
	@scripts/need valgrind
	@tests/lab/setup $(notdir $(wildcard tests/lab/parts/*))
	@tests/lab/debug-kernel
	@$(MAKE) $(JOBS) events test-programs sanitized fuzzers $(LAB_KERNELS:%=lab-%)
	@tests/run.py test-all $(TESTS)

torture:
	@$(MAKE) test-all TESTS='/rt/ /debug/'
mutations: test-packages
	@tests/lab/setup kernel-newest
	@tests/mutations.py

bench:
	@scripts/need g++ gcc libbenchmark-dev libc6-dev libpapi-dev python3 uftrace
	@$(MAKE) $(JOBS) all $(BENCHMARKS) $(SUITE_BENCHMARKS) \
		$(addprefix $(BUILD)/tests/programs/,holder kernel_costs patterned relay)
	@tests/bench/run

demo:
	@$(MAKE) $(JOBS) $(BUILD)/rawpmu $(addprefix $(BUILD)/examples/,demo pipeline)
	@scripts/demo

lint:
	@LINUX=$(LINUX) scripts/lint
