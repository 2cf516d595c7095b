# SPDX-License-Identifier: MIT
# The programs that the tests of `record --function` hook. Each is modes.c and some sets of modes.

HOOKED := $(BUILD)/tests/programs/hooked
HOOKED_PROGRAMS := $(addprefix $(HOOKED)/,calls calls-fixed own_malloc unwinding libplugin.so)
# The tests count on tail calls and on the shapes of prologues, so CFLAGS has no say.
HOOKED_FLAGS := -O2 -fomit-frame-pointer -fno-stack-protector -U_FORTIFY_SOURCE -D_GNU_SOURCE -pthread \
	-Wall -Wextra -Wno-unused-parameter $(filter -Werror,$(CFLAGS)) -Ilib/include -MMD -MP
# Lazy binding would need kilobytes of a small stack.
HOOKED_LINK := -pthread -Wl,-z,now,-rpath,'$$ORIGIN' -lm
hooked_objects = $(patsubst %,$(HOOKED)/%.o,$(1))

$(HOOKED)/%.o: tests/programs/hooked/%.c
	mkdir -p $(@D) && $(CC) -std=gnu11 $(HOOKED_FLAGS) -fcf-protection=none -c $< -o $@
$(HOOKED)/%.o: tests/programs/hooked/%.cpp
	mkdir -p $(@D) && $(CXX) $(HOOKED_FLAGS) -fcf-protection=none -c $< -o $@
$(HOOKED)/%.o: tests/programs/hooked/%.S
	mkdir -p $(@D) && $(CC) -c $< -o $@
$(HOOKED)/%-fixed.o: tests/programs/hooked/%.c
	mkdir -p $(@D) && $(CC) -std=gnu11 $(HOOKED_FLAGS) -fcf-protection -fno-pie -c $< -o $@

$(HOOKED)/workloads.o: | headers
$(HOOKED)/calls: $(call hooked_objects,modes arguments counted exchange lengths libc loading processes \
		registers returns signals stacks threads workloads) $(BUILD)/librawpmu.a
	$(CC) $(CFLAGS) $^ $(HOOKED_LINK) -o $@
$(HOOKED)/calls-fixed: $(call hooked_objects,modes-fixed libc-fixed returns-fixed)
	$(CC) -no-pie $^ $(HOOKED_LINK) -o $@
$(HOOKED)/own_malloc: $(call hooked_objects,modes own_malloc)
	$(CC) $^ $(HOOKED_LINK) -o $@
$(HOOKED)/unwinding: $(call hooked_objects,modes unwinding)
	$(CXX) $^ $(HOOKED_LINK) -o $@
$(HOOKED)/libplugin.so: tests/programs/hooked/plugin.c
	mkdir -p $(@D) && $(CC) -std=gnu11 $(HOOKED_FLAGS) -shared -fPIC $< -o $@
