#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs once inside the lab's new Debian root: installs QEMU, the kernels and the guest's tools.
# The lab is rebuilt whenever this file changes.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

suite=$1
guest_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay msr cpuid)

install_packages() {
	apt-get install -y --no-install-recommends "$@"
}

# The kernel's own packages that PACKAGE[=VERSION] needs, directly or not.
kernel_packages() {
	local name
	for name in $(apt-cache show "$1" | sed -n '/^Depends: /{ s///p; q; }' | tr , '\n' |
		awk '$1 ~ /^linux-(image|binary|modules|headers|kbuild|base)-[0-9]/ { print $1 }'); do
		echo "$name"
		kernel_packages "$name"
	done
}

version_in() {
	apt-cache madison "$1" | awk -v suite=" $2/" 'index($0, suite) && !seen++ { print $3 }'
}

# Booting skips several seconds of emulated decompression when given the ELF kernel.
unpack_vmlinux() {
	local image=$1 setup_sectors offset length
	setup_sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$image")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$image")
	# The payload ends with four bytes that give its unpacked size.
	dd if="$image" of=payload iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$(((setup_sectors + 1) * 512 + offset)) count=$((length - 4))
	zstd -dc <payload >"$2"
}

# The modules that reach the host's files, uncompressed and numbered in loading order.
pack_modules() {
	local release=$1 path name order=100
	depmod -b files "$release"
	mkdir -p initramfs/modules
	for path in $(modprobe -d files -S "$release" -a --show-depends "${guest_modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		name=$(basename "${path%.ko*}")
		order=$((order + 1))
		zstd -dcf <"$path" >"initramfs/modules/$order-$name.ko"
	done
	(cd initramfs && find . | cpio -o -H newc --quiet) >"$2"
}

# add_kernel NAME SUITE FLAVOUR: unpacked, not installed: no initramfs or boot loader is wanted.
add_kernel() {
	local to=/kernels/$1 packages release package
	mapfile -t packages < <(for package in "linux-image-$3" "linux-headers-$3"; do
		kernel_packages "$package=$(version_in "$package" "$2")"
	done | sort -u)
	mkdir -p "$to" "/tmp/$1/files/usr/lib"
	cd "/tmp/$1"
	ln -s usr/lib files/lib
	apt-get download "${packages[@]}"
	for package in *.deb; do
		dpkg --fsys-tarfile "$package" | tar -x -C files --keep-directory-symlink
	done
	release=$(ls files/usr/lib/modules)
	echo "$release" >"$to/release"
	unpack_vmlinux "$(find files -type f -name 'vmlinuz*' -print -quit)" "$to/vmlinux"
	pack_modules "$release" "$to/base.cpio"
	cp -a files/usr/src/. /usr/src
	cp -a files/usr/lib/linux-kbuild-* /usr/lib
	ln -s "/usr/src/linux-headers-$release" "$to/build"
	install_packages "$(grep -oP 'CC_VERSION_TEXT=.*?\Kgcc-\d+' "$to/build/.config")"
	cd /
	rm -rf "/tmp/$1"
}

main() {
	local mirror
	mirror=$(awk '/^deb /{ print $(NF - 2); exit }' /etc/apt/sources.list)
	printf "%s $mirror %s main\n" deb bookworm deb "$suite-backports" deb-src "$suite-backports" \
		>/etc/apt/sources.list.d/lab.list
	apt-get update
	install_packages gcc make libc6-dev libglib2.0-dev libelf1t64 libdw1t64 pkgconf sparse \
		clang-format clang-tidy libjsmn-dev libpapi-dev systemtap-sdt-dev zlib1g-dev \
		busybox-static cpio kmod xz-utils zstd cpuid bpftrace
	# For the tests of pages and exports. On the host, installing these would start servers.
	install_packages chromium fonts-dejavu-core prometheus prometheus-node-exporter promtool
	# For the debug kernel, and for building, checking and installing the packages.
	install_packages bc bison flex abigail-tools build-essential cmake debhelper dh-dkms dkms git lintian pahole udev
	# Skipping an instruction takes a plugin call that QEMU has had since version 11.
	install_packages -t "$suite-backports" qemu-system-x86 linux-perf libelf-dev libdw-dev

	# Debian ships no plugin header, so it comes from the source of the same QEMU.
	cd /tmp
	apt-get source --download-only "qemu=$(dpkg-query -W -f '${source:Version}' qemu-system-x86)"
	tar -xf qemu_*.orig.tar.xz -C /usr/local/include --wildcards --transform 's#.*/##' \
		'*/qemu-plugin.h'

	add_kernel 6.1 bookworm amd64
	add_kernel 6.12 "$suite" amd64
	add_kernel newest "$suite-backports" amd64
	add_kernel rt "$suite" rt-amd64
	apt-get clean
}

# The script itself arrives on standard input.
main </dev/null
