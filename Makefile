# SPDX-License-Identifier: MIT
# make          the libraries and the command      make demo    measure an order book
# make kmod     the module, for KDIR               make test    host tests, then the lab's
# make lint     every linter                       make bench   the cost of the probes

VERSION := $(shell sed -n 's/^.define RAWPMU_VERSION "\(.*\)"/\1/p' lib/include/rawpmu.h)
SONAME := librawpmu.so.1
BUILD := build
PREFIX ?= /usr/local
KDIR ?= /lib/modules/$(shell uname -r)/build
OBJCOPY ?= objcopy
EVENT_DIR := $(abspath $(BUILD)/events)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES := -D_GNU_SOURCE -Ilib/include -Ilib -Iuapi -DEVENT_DIR='"$(EVENT_DIR)"'
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# Reading captures is the command's business, so programs link neither that code nor zlib.
TOOL_SOURCES := $(wildcard lib/capture/*.c lib/analysis/*.c)
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/obj/%.o)
TOOL_LIBS := -lz -lm
CLI_LIBS := -ldw -lelf -l:libstdc++.so.6
LIB_SOURCES := $(filter-out $(TOOL_SOURCES),$(wildcard lib/*.c lib/*/*.c))
CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/obj/%.o)
KMOD_SOURCES := Kbuild $(wildcard kmod/*.[ch] uapi/*.h)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all kmod events headers clean FORCE

all: $(BUILD)/librawpmu.a $(BUILD)/librawpmu.so $(BUILD)/rawpmu

# The probes are calibrated in the library, which must therefore be optimised whatever CFLAGS says.
$(addprefix $(BUILD)/obj/lib/,calibrate.o symbols.o recorder/calibrate.o): \
	override CFLAGS += -O2 -fno-sanitize=all

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -c $< -o $@

$(LIB_OBJECTS) $(TOOL_OBJECTS) $(CLI_OBJECTS): | headers
headers:
	@printf '#include <%s>\n' elfutils/libdwfl.h jsmn.h sys/sdt.h zlib.h | \
		$(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 || \
		scripts/need gcc libc6-dev libdw-dev libjsmn-dev systemtap-sdt-dev zlib1g-dev

# The library knows where the tables are, so it is rebuilt when that changes.
$(BUILD)/obj/lib/events/mapfile.o: $(BUILD)/obj/event-dir
$(BUILD)/obj/event-dir: FORCE
	@mkdir -p $(@D) && echo '$(EVENT_DIR)' | cmp -s - $@ || echo '$(EVENT_DIR)' >$@

events:
	@scripts/copy-events $(BUILD)/events $(EVENTS)

# One object with its internal names made local, so that none can clash with a program's.
$(BUILD)/librawpmu.a: $(LIB_OBJECTS)
	$(LD) -r $^ -o $(BUILD)/obj/rawpmu.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/rawpmu.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/rawpmu.o

$(BUILD)/$(SONAME): $(LIB_OBJECTS) lib/rawpmu.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,lib/rawpmu.map \
		-Wl,-z,now,--gc-sections $(LIB_OBJECTS) -o $@

$(BUILD)/librawpmu.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/rawpmu: $(CLI_OBJECTS) $(TOOL_OBJECTS) $(LIB_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) $(CLI_LIBS) -o $@

# Kbuild writes beside the sources, so it is given a copy.
stage_kmod = mkdir -p $(1) && cp -p --parents $(KMOD_SOURCES) $(1)

kmod:
	@test -f $(KDIR)/Makefile || { echo "no kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR" >&2; exit 1; }
	@$(call stage_kmod,$(BUILD)/kmod)
	$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/kmod) modules
	cp $(BUILD)/kmod/rawpmu.ko $(BUILD)/rawpmu.ko

clean:
	rm -rf $(BUILD)

include tests/lab/lab.mk
include tests/tests.mk
-include $(shell find $(BUILD)/obj $(BUILD)/tests -name '*.d' 2>/dev/null)
