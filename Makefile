# SPDX-License-Identifier: MIT
# make          the libraries and the command      make demo       measure an order book
# make kmod     the module, for KDIR               make check      the host tests
# make install  under PREFIX and DESTDIR           make test       also the sanitizers and the lab
# make deb      Debian packages, in build/deb      make test-all   also the slow tests
# make man      the man pages                      make lint       every linter
# make bench    the cost of the probes             make rpm        RPM packages, in build/rpm

VERSION := $(shell sed -n 's/^.define RAWPMU_VERSION "\(.*\)"/\1/p' lib/include/rawpmu.h)
SONAME := librawpmu.so.1
ANALYSIS_SONAME := librawpmu-analysis.so.1
BUILD := build
# Where the products go. All else is shared with a build that differs only in EVENT_DIR
# and HOOK_DIR.
OUT := $(BUILD)
KDIR ?= /lib/modules/$(shell uname -r)/build
OBJCOPY ?= objcopy
EVENT_DIR := $(abspath $(BUILD)/events)
HOOK_DIR := $(abspath $(BUILD))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES := -D_GNU_SOURCE -Ilib/include -Ilib -Iuapi -DEVENT_DIR='"$(EVENT_DIR)"' \
	-DHOOK_DIR='"$(HOOK_DIR)"'
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
COMPILE_OBJECT = $(COMPILE) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -c $< -o $@

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(sort $(shell find $(1) -name '*.[cS]'))))
MAPFILE_OBJECT := $(BUILD)/obj/lib/common/events/mapfile.o
COMMON_OBJECTS := $(patsubst $(MAPFILE_OBJECT),$(OUT)/obj/mapfile.o,$(call objects_of,lib/common))
LIB_OBJECTS := $(COMMON_OBJECTS) $(call objects_of,lib/probe)
# Measured programs read no captures, so they link neither that code nor its libraries.
ANALYSIS_OBJECTS := $(call objects_of,lib/analysis)
READER_OBJECTS := $(call objects_of,lib/analysis/reader)
ANALYSIS_LIBS := -ldw -lelf -lZydis -liberty -l:libstdc++.so.6 -lz -lzstd -lm -pthread
ASSET_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(wildcard cli/view/html/*.css cli/view/html/*.js))
HOOK_DIR_OBJECT := $(BUILD)/obj/cli/os/hook_directory.o
CLI_OBJECTS := $(patsubst $(HOOK_DIR_OBJECT),$(OUT)/obj/hook_directory.o,$(call objects_of,cli)) \
	$(ASSET_OBJECTS)
COMMAND_PARTS := $(CLI_OBJECTS) $(BUILD)/librawpmu-analysis.a $(LIB_OBJECTS)
KMOD_SOURCES := Kbuild $(wildcard kmod/*.[ch] uapi/*.h)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all kmod events headers clean FORCE

all: $(OUT)/librawpmu.a $(OUT)/librawpmu.so $(OUT)/librawpmu-analysis.so $(OUT)/rawpmu

# The probes are calibrated in the library, which must therefore be optimised whatever CFLAGS says.
$(addprefix $(BUILD)/obj/lib/probe/,session/calibrate.o session/symbols.o recorder/calibrate.o \
	recorder/symbols.o): \
	override CFLAGS += -O2 -fno-sanitize=all
# objcopy cannot make names local in intermediate code, and no calibrated call may be inlined.
$(LIB_OBJECTS): private override CFLAGS += -fno-lto

$(CLI_OBJECTS): INCLUDES += -Icli
$(BUILD)/obj/tests/%.o: INCLUDES += -I.
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_OBJECT)
$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(COMPILE_OBJECT)

# Style sheets and scripts are compiled into the command: see cli/view/html/assets.h.
$(ASSET_OBJECTS): %.o: %.c
	$(COMPILE_OBJECT)
$(ASSET_OBJECTS:.o=.c): $(BUILD)/obj/%.c: % packaging/embed
	@mkdir -p $(@D)
	packaging/embed $< >$@

$(LIB_OBJECTS) $(ANALYSIS_OBJECTS) $(CLI_OBJECTS): | headers
headers:
	@scripts/check-headers $(CC) $(CPPFLAGS)

# The library knows where the tables are, and the command where the hook's libraries are, so each
# is rebuilt when that changes.
remember = mkdir -p $(@D) && echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
$(OUT)/obj/mapfile.o: lib/common/events/mapfile.c $(OUT)/obj/event-dir
	$(COMPILE_OBJECT)
$(OUT)/obj/event-dir: FORCE
	@$(call remember,$(EVENT_DIR))
$(OUT)/obj/hook_directory.o: cli/os/hook_directory.c $(OUT)/obj/hook-dir
	$(COMPILE_OBJECT)
$(OUT)/obj/hook-dir: FORCE
	@$(call remember,$(HOOK_DIR))

events:
	@scripts/copy-events $(BUILD)/events $(EVENTS)

# One object with its internal names made local, so that none can clash with a program's. Its section
# groups go too, or the linker would discard one for the program's copy.
$(OUT)/librawpmu.a: $(LIB_OBJECTS)
	$(LD) -r $^ -o $(OUT)/obj/rawpmu.o
	$(OBJCOPY) --localize-hidden --remove-section=.group $(OUT)/obj/rawpmu.o
	rm -f $@ && $(AR) rcs $@ $(OUT)/obj/rawpmu.o

$(OUT)/$(SONAME): $(LIB_OBJECTS) lib/probe/rawpmu.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,lib/probe/rawpmu.map \
		-Wl,-z,now,--gc-sections $(LIB_OBJECTS) -o $@

$(OUT)/librawpmu.so $(OUT)/librawpmu-analysis.so: %: %.1
	ln -sf $(<F) $@

# Not installed. Appending with q keeps members that have the same name in different folders.
$(BUILD)/librawpmu-analysis.a: $(ANALYSIS_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

# The archive gives only what the reader uses, which leaves out profiling and so elfutils.
$(OUT)/$(ANALYSIS_SONAME): $(READER_OBJECTS) $(BUILD)/librawpmu-analysis.a $(COMMON_OBJECTS) \
		lib/analysis/reader/analysis.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script,$(filter %.map,$^) \
		-Wl,-z,now,--gc-sections,--as-needed $(filter-out %.map,$^) $(ANALYSIS_LIBS) -o $@

$(OUT)/rawpmu: $(COMMAND_PARTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYSIS_LIBS) -ldl -o $@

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

include lib/hook/hook.mk
include packaging/install.mk
include tests/lab/lab.mk
include tests/tests.mk
include tests/prologues/prologues.mk
include tests/python/python.mk
-include $(shell find $(BUILD)/obj $(BUILD)/tests -name '*.d' 2>/dev/null)
