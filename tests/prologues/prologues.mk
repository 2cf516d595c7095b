# SPDX-License-Identifier: MIT
# What the tests of lib/analysis/prologue need.

$(BUILD)/tests/unit/prologue: $(BUILD)/obj/tests/unit/prologue/movable.o

REFUSED := $(addprefix $(BUILD)/tests/unit/prologue_refusals-,shared packed fixed)
$(BUILD)/tests/unit/prologue_refusals: | $(REFUSED)
$(filter %-shared %-packed,$(REFUSED)): private LINKING := -fPIC -shared -Wl,-z,notext
$(filter %-packed,$(REFUSED)): private LINKING += -Wl,-z,pack-relative-relocs
$(filter %-fixed,$(REFUSED)): private LINKING := -fno-pic -static
$(REFUSED): lib/common/hooking/moved.h $(addprefix tests/unit/prologue/,refused.S arguments.S macros.h)
	mkdir -p $(@D) && $(CC) $(LINKING) -nostdlib -Wl,-z,noseparate-code $(filter %.S,$^) -o $@ \
		-DUSUAL=$$(sed -n 's/.*USUAL_STACK_BYTES = \([0-9]*\).*/\1/p' $<)

test-programs: $(BUILD)/tests/prologues/place
$(BUILD)/tests/prologues/place: private LDLIBS += $(ANALYSIS_LIBS)
$(BUILD)/tests/prologues/place: tests/prologues/place.c $(ANALYSIS_OBJECTS) $(LIB_OBJECTS)
	$(LINK_TEST)
