# SPDX-License-Identifier: MIT
# The two libraries behind `record --function`. See lib/hook/call.h.

HOOK_LIBRARIES := $(OUT)/librawpmu-preload.so $(OUT)/librawpmu-hook.so
PRELOAD_OBJECTS := $(call objects_of,lib/hook/preload)
ENGINE_OBJECTS := $(call objects_of,lib/hook/engine)
# These run while a hooked function's arguments or results are in the vector and x87 registers.
INTEGER_OBJECTS := $(addprefix $(BUILD)/obj/lib/,hook/engine/calls.o hook/engine/shelter.o \
	probe/recorder/choice.o probe/recorder/publish.o probe/recorder/released.o probe/recorder/state.o)

all: $(HOOK_LIBRARIES)

$(PRELOAD_OBJECTS) $(ENGINE_OBJECTS): private override CFLAGS += -O2 -fno-lto -fno-sanitize=all
$(PRELOAD_OBJECTS) $(ENGINE_OBJECTS): | headers
$(INTEGER_OBJECTS): private override CFLAGS += -mno-sse -mno-mmx -fno-builtin
# Calibration leaves a call without its ret, so the loader must not turn a shadow stack on.
$(PRELOAD_OBJECTS): private override CFLAGS += -fcf-protection=none

$(OUT)/librawpmu-preload.so: $(PRELOAD_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now,--as-needed $^ -ldl -pthread -o $@

$(OUT)/librawpmu-hook.so: $(ENGINE_OBJECTS) $(LIB_OBJECTS) lib/hook/engine/engine.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--version-script,$(filter %.map,$^) \
		-Wl,-z,now,--gc-sections $(filter-out %.map,$^) -pthread -o $@
