# SPDX-License-Identifier: MIT
# make          the libraries and the command      make demo       measure an order book
# make kmod     the module, for KDIR               make test       host tests, then the lab's
# make install  under PREFIX and DESTDIR           make lint       every linter
# make deb      Debian packages, in build/deb      make bench      the cost of the probes
# make man      the man pages                      make torture    a long run; also: mutations

VERSION := $(shell sed -n 's/^.define RAWPMU_VERSION "\(.*\)"/\1/p' lib/include/rawpmu.h)
SONAME := librawpmu.so.1
BUILD := build
# Where the products go. All else is shared with a build that differs only in EVENT_DIR.
OUT := $(BUILD)
KDIR ?= /lib/modules/$(shell uname -r)/build
OBJCOPY ?= objcopy
EVENT_DIR := $(abspath $(BUILD)/events)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES := -D_GNU_SOURCE -Ilib/include -Ilib -Iuapi -DEVENT_DIR='"$(EVENT_DIR)"'
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
COMPILE_OBJECT = $(COMPILE) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -c $< -o $@

# Reading captures is the command's business, so programs link neither that code nor zlib.
TOOL_SOURCES := $(wildcard lib/capture/*.c lib/analysis/*.c)
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/obj/%.o)
TOOL_LIBS := -lz -lm
CLI_LIBS := -ldw -lelf -l:libstdc++.so.6
LIB_SOURCES := $(filter-out $(TOOL_SOURCES),$(wildcard lib/*.c lib/*/*.c))
CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c)
LIB_OBJECTS := $(patsubst %/lib/events/mapfile.o,$(OUT)/obj/mapfile.o,$(LIB_SOURCES:%.c=$(BUILD)/obj/%.o))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/obj/%.o)
KMOD_SOURCES := Kbuild $(wildcard kmod/*.[ch] uapi/*.h)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all kmod events headers clean FORCE

all: $(OUT)/librawpmu.a $(OUT)/librawpmu.so $(OUT)/rawpmu

# The probes are calibrated in the library, which must therefore be optimised whatever CFLAGS says.
$(addprefix $(BUILD)/obj/lib/,calibrate.o symbols.o recorder/calibrate.o): \
	override CFLAGS += -O2 -fno-sanitize=all

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_OBJECT)

$(LIB_OBJECTS) $(TOOL_OBJECTS) $(CLI_OBJECTS): | headers
headers:
	@printf '#include <%s>\n' elfutils/libdwfl.h jsmn.h sys/sdt.h zlib.h | \
		$(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 || \
		scripts/need gcc libc6-dev libdw-dev libjsmn-dev systemtap-sdt-dev zlib1g-dev

# The library knows where the tables are, so it is rebuilt when that changes.
$(OUT)/obj/mapfile.o: lib/events/mapfile.c $(OUT)/obj/event-dir
	$(COMPILE_OBJECT)
$(OUT)/obj/event-dir: FORCE
	@mkdir -p $(@D) && echo '$(EVENT_DIR)' | cmp -s - $@ || echo '$(EVENT_DIR)' >$@

events:
	@scripts/copy-events $(BUILD)/events $(EVENTS)

# One object with its internal names made local, so that none can clash with a program's.
$(OUT)/librawpmu.a: $(LIB_OBJECTS)
	$(LD) -r $^ -o $(OUT)/obj/rawpmu.o
	$(OBJCOPY) --localize-hidden $(OUT)/obj/rawpmu.o
	rm -f $@ && $(AR) rcs $@ $(OUT)/obj/rawpmu.o

$(OUT)/$(SONAME): $(LIB_OBJECTS) lib/rawpmu.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,lib/rawpmu.map \
		-Wl,-z,now,--gc-sections $(LIB_OBJECTS) -o $@

$(OUT)/librawpmu.so: $(OUT)/$(SONAME)
	ln -sf $(SONAME) $@

$(OUT)/rawpmu: $(CLI_OBJECTS) $(TOOL_OBJECTS) $(LIB_OBJECTS)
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

include packaging/install.mk
include tests/lab/lab.mk
include tests/tests.mk
-include $(shell find $(BUILD)/obj $(BUILD)/tests -name '*.d' 2>/dev/null)
