# SPDX-License-Identifier: MIT
# What is built on <rawpmu/bench.h>, or on the wiper of its cold runs.

SUITE_HEADERS := $(wildcard lib/include/rawpmu/*.h)
# Only `make bench` builds these, since they are slow to compile.
SUITE_BENCHMARKS := $(patsubst %.cpp,$(BUILD)/%,$(wildcard tests/bench/*.cpp))
PROGRAMS += $(BUILD)/tests/programs/suite

$(BUILD)/tests/bench/beside_google: private LDLIBS += -lbenchmark -pthread
$(SUITE_BENCHMARKS) $(BUILD)/tests/programs/suite: $(BUILD)/%: %.cpp $(BUILD)/librawpmu.a \
		$(SUITE_HEADERS) tests/bench/last_result.h
	mkdir -p $(@D) && $(CXX) -Wall -Wextra -Wno-missing-field-initializers -I. -Ilib/include \
		$(CFLAGS) -g0 $(LDFLAGS) $(filter-out %.h,$^) $(LDLIBS) -o $@

$(addprefix $(BUILD)/tests/bench/,cold functions): $(BUILD)/tests/insides.a
