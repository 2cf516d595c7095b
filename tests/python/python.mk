# SPDX-License-Identifier: MIT
# What the tests and the benchmark of the Python package need.

CAPTURE_MAKERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/python/*.c))
$(CAPTURE_MAKERS): private LDLIBS += $(ANALYSIS_LIBS)
$(CAPTURE_MAKERS): $(BUILD)/%: %.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	$(LINK_TEST)

test-programs: $(CAPTURE_MAKERS)

.PHONY: analysis-abi-baseline
abi-baseline: analysis-abi-baseline
analysis-abi-baseline: $(BUILD)/$(ANALYSIS_SONAME)
	tests/abi/describe librawpmu-analysis >tests/abi/librawpmu-analysis.abi
