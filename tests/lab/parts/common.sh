# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the variables are for the parts
# What the other files here share. Each is a part of the lab, which ../setup runs after this file, as
# root inside the lab's Debian root. A part is installed again whenever its file changes.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

guest_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay msr cpuid)
suite=$1
backports=$suite-backports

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

# add_kernel NAME SUITE FLAVOUR   Unpacks it. Installing would bring an initramfs and a boot loader.
add_kernel() {
	local to=/kernels/$1 packages release package
	mapfile -t packages < <(for package in "linux-image-$3" "linux-headers-$3"; do
		kernel_packages "$package=$(version_in "$package" "$2")"
	done | sort -u)
	rm -rf "$to" "/tmp/$1"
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
