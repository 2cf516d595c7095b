# SPDX-License-Identifier: MIT
# Installing, and the packages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DATADIR := $(PREFIX)/share
MANDIR := $(DATADIR)/man
DKMSDIR := $(PREFIX)/src/rawpmu-$(VERSION)
SO_SUFFIX := .$(word 2,$(subst ., ,$(VERSION))).$(word 3,$(subst ., ,$(VERSION)))
PYTHON ?= python3
# Empty leaves the Python package out.
PYTHONDIR ?= $(shell packaging/python-dir '$(PYTHON)' '$(PREFIX)')
FUNCTIONS := $(shell sed -n 's/^\t\(rawpmu_.*[^_]\);$$/\1/p' lib/probe/rawpmu.map)

# Tables that are there already will do, or root would download them again into its own cache.
TABLES := $(if $(and $(wildcard $(BUILD)/events/mapfile.csv),$(if $(EVENTS),,yes)),,events)

.PHONY: man install install-files install-python uninstall deb rpm

# The man pages and the completion are written by a program that links the commands' tables.
$(OUT)/describe-commands: packaging/describe_commands.c $(filter-out %/cli/main.o,$(COMMAND_PARTS))
	$(COMPILE) -MF $(OUT)/obj/describe-commands.d -Icli $(LDFLAGS) $(filter-out %.h,$^) \
		$(ANALYSIS_LIBS) -o $@

man: $(OUT)/describe-commands
	@mkdir -p $(OUT)/man && $< man $(OUT)/man

$(OUT)/completion.bash: packaging/completion.bash $(OUT)/describe-commands
	{ cat $< && $(OUT)/describe-commands completion; } >$@

# Once installed, the library finds its tables elsewhere, and so does the command the hook's
# libraries, so both are linked again. That happens outside the checkout, where `sudo make install`
# leaves nothing that is root's.
install: all $(TABLES)
	@out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT && \
		$(MAKE) -s OUT="$$out" EVENT_DIR='$(DATADIR)/rawpmu/events' HOOK_DIR='$(LIBDIR)/rawpmu' \
			install-files $(if $(PYTHONDIR),install-python)
	$(if $(PYTHONDIR),,@echo "The Python package was left out: it needs $(PYTHON), or PYTHONDIR.")
	@if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then groupadd -rf rawpmu && ldconfig; fi
	@echo "Installed. For the module: sudo dkms install $(DKMSDIR) && sudo modprobe rawpmu"

put = install -D -m 644 $(1) -t '$(DESTDIR)$(2)'
fill_in = sed 's|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@SONAME@|$(SONAME)|' \
	packaging/$(1).in >$(OUT)/$(1) && $(call put,$(OUT)/$(1),$(2))

put_library = install -m 644 $(OUT)/$(1) '$(DESTDIR)$(LIBDIR)/$(1)$(SO_SUFFIX)' && \
	ln -sf $(1)$(SO_SUFFIX) '$(DESTDIR)$(LIBDIR)/$(1)' && \
	ln -sf $(1) '$(DESTDIR)$(LIBDIR)/$(basename $(1))'
library_files = $(basename $(1)) $(1) $(1)$(SO_SUFFIX)

install-files: all man $(OUT)/completion.bash
	install -D $(OUT)/rawpmu -t '$(DESTDIR)$(PREFIX)/bin'
	$(call put,$(OUT)/librawpmu.a,$(LIBDIR))
	$(call put_library,$(SONAME))
	$(call put_library,$(ANALYSIS_SONAME))
	$(call put,$(HOOK_LIBRARIES),$(LIBDIR)/rawpmu)
	$(call put,lib/include/rawpmu.h,$(PREFIX)/include)
	$(call put,lib/include/rawpmu/*.h uapi/rawpmu_device.h,$(PREFIX)/include/rawpmu)
	$(call fill_in,rawpmu.pc,$(LIBDIR)/pkgconfig)
	$(call fill_in,rawpmu-analysis.pc,$(LIBDIR)/pkgconfig)
	$(call fill_in,rawpmu-config.cmake,$(LIBDIR)/cmake/rawpmu)
	$(call fill_in,rawpmu-config-version.cmake,$(LIBDIR)/cmake/rawpmu)
	rm -rf '$(DESTDIR)$(DATADIR)/rawpmu/events'
	install -d '$(DESTDIR)$(DATADIR)/rawpmu/events'
	tar -C $(BUILD)/events -c --exclude=origin --mode=a=rX,u+w . | \
		tar -C '$(DESTDIR)$(DATADIR)/rawpmu/events' -xp --no-same-owner
	$(call put,$(OUT)/man/*.1,$(MANDIR)/man1)
	$(call put,docs/man/rawpmu.3,$(MANDIR)/man3)
	for name in $(FUNCTIONS); do ln -sf rawpmu.3 '$(DESTDIR)$(MANDIR)'/man3/$$name.3; done
	$(call put,docs/*.md,$(DATADIR)/doc/rawpmu)
	$(call put,docs/examples/*,$(DATADIR)/doc/rawpmu/examples)
	install -D -m 644 $(OUT)/completion.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/rawpmu'
	$(call put,packaging/60-rawpmu.rules,$(PREFIX)/lib/udev/rules.d)
	install -D -m 644 packaging/sysusers.conf '$(DESTDIR)$(PREFIX)/lib/sysusers.d/rawpmu.conf'
	$(call fill_in,rawpmu-record.service,$(PREFIX)/lib/systemd/user)
	for file in $(KMOD_SOURCES); do install -D -m 644 $$file '$(DESTDIR)$(DKMSDIR)'/$$file; done
	$(call fill_in,dkms.conf,$(DKMSDIR))

# The package finds the library and the command through the links in _native. dh_python3 would
# remove one that had .so. in its name.
install-python: install-files
	rm -rf '$(DESTDIR)$(PYTHONDIR)/rawpmu'
	$(call put,lib/python/rawpmu/*.py lib/python/rawpmu/py.typed,$(PYTHONDIR)/rawpmu)
	install -d '$(DESTDIR)$(PYTHONDIR)/rawpmu/_native'
	ln -sr '$(DESTDIR)$(LIBDIR)/$(ANALYSIS_SONAME)' '$(DESTDIR)$(PYTHONDIR)/rawpmu/_native/library'
	ln -sr '$(DESTDIR)$(PREFIX)/bin/rawpmu' '$(DESTDIR)$(PYTHONDIR)/rawpmu/_native/rawpmu'

# The group stays, since files may belong to it.
uninstall:
	cd '$(DESTDIR)$(PREFIX)' && rm -rf bin/rawpmu include/rawpmu.h include/rawpmu share/rawpmu \
		share/doc/rawpmu share/man/man1/rawpmu.1 share/man/man1/rawpmu-*.1 share/man/man3/rawpmu.3 \
		$(FUNCTIONS:%=share/man/man3/%.3) share/bash-completion/completions/rawpmu \
		lib/udev/rules.d/60-rawpmu.rules lib/sysusers.d/rawpmu.conf src/rawpmu-$(VERSION) \
		lib/systemd/user/rawpmu-record.service
	cd '$(DESTDIR)$(LIBDIR)' && rm -rf librawpmu.a $(call library_files,$(SONAME)) \
		$(call library_files,$(ANALYSIS_SONAME)) pkgconfig/rawpmu.pc pkgconfig/rawpmu-analysis.pc \
		cmake/rawpmu rawpmu
	$(if $(PYTHONDIR),rm -rf '$(DESTDIR)$(PYTHONDIR)/rawpmu')
	@if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

deb: $(TABLES)
	@packaging/build-debs $(BUILD)

rpm: $(TABLES)
	@packaging/build-rpms $(BUILD) $(VERSION) $(RPMFLAGS)
