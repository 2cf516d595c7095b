# SPDX-License-Identifier: MIT
"""Installing as the manual says, from packages and from a clone, into copies of the lab's root.

DKMS would take a quarter of an hour under emulation, so building and installing are native. The
guest then loads the module that they built, and an ordinary user builds and runs the example.
"""

import json
import re
import shutil
import tempfile
from pathlib import Path

import manual
from guest import GuestCase, Machine, on
from support import ROOT, in_lab_root, run

# The new root is to take the lab's kernel for the running one, and to fetch nothing.
DISGUISE = r"""
release=$(cat /kernels/{kernel}/release)
mkdir -p /lib/modules/$release/kernel && ln -s /kernels/{kernel}/build /lib/modules/$release/build
touch /lib/modules/$release/modules.{{order,builtin,builtin.modinfo}}
depmod $release
mv /usr/bin/uname /usr/bin/uname.real
printf '#!/bin/sh\n[ "$1" = -r ] && exec echo %s\nexec uname.real "$@"\n' $release >/usr/bin/uname
printf '#!/bin/sh\nexec "$@"\n' >/usr/bin/sudo
printf '#!/bin/sh\nexec busybox sysctl -w "$@"\n' >/usr/local/bin/sysctl
chmod +x /usr/bin/uname /usr/bin/sudo /usr/local/bin/sysctl
echo 'APT::Get::Assume-Yes "1"; APT::Install-Recommends "0";' >/etc/apt/apt.conf.d/test
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/test
useradd --no-create-home --no-user-group reader
export PATH=/usr/local/bin:$PATH EVENTS=/mnt/{linux} MAKEFLAGS=-j2
git init -q /opt/origin && cd /opt/origin && git --work-tree=/mnt add -A
git -c user.name=test -c user.email=test@rawpmu.invalid commit -qm "The checkout as it is"
git clone -q . /opt/rawpmu && cd /opt/rawpmu
"""
CMAKE = """
mkdir /opt/cmake && cd /opt/cmake && cp /mnt/{lists} /opt/rawpmu/docs/examples/span.c .
cmake . && make && ./span
"""
# Debian's rpm knows of no installed package, and Debian looks for no library in lib64. DKMS
# stops running depmod for a kernel whose only module it has removed, so this one gets some others.
RPM = """
cpio -i -d -D /lib/modules/$release/kernel </kernels/5.10/base.cpio && depmod $release
make rpm RPMFLAGS=--nodeps
rpm --install --nodeps build/rpm/*.rpm
echo /usr/lib64 >/etc/ld.so.conf.d/lib64.conf && ldconfig
mkdir -p /usr/local/lib && ln -s /usr/lib64/pkgconfig /usr/local/lib
"""
# The same version again: the old package's scriptlet must not remove the new one's module.
RPM_UPGRADE = """
cd /opt/rawpmu && sed -i 's/^Release: .*/Release: 2/' packaging/rawpmu.spec.in
CFLAGS=-O0 make -s rpm RPMFLAGS=--nodeps && rpm --upgrade --nodeps build/rpm/*.rpm
"""
# For each package: some of its files, and some of what it requires.
RPM_CONTENTS = {
    "rawpmu": (
        [
            "/usr/bin/rawpmu",
            "/usr/lib/systemd/user/rawpmu-record.service",
            "/usr/lib64/rawpmu/librawpmu-hook.so",
            "/usr/lib64/rawpmu/librawpmu-preload.so",
        ],
        ["rawpmu-events", "libdw.so.1()(64bit)"],
    ),
    "rawpmu-analysis-libs": (["/usr/lib64/librawpmu-analysis.so.1"], ["libz.so.1()(64bit)"]),
    "rawpmu-libs": (["/usr/lib64/librawpmu.so.1"], ["libc.so.6()(64bit)"]),
    "rawpmu-devel": (
        ["/usr/include/rawpmu.h", "/usr/lib64/librawpmu.a", "/usr/lib64/pkgconfig/rawpmu.pc"],
        ["rawpmu-libs(x86-64)", "rawpmu-analysis-libs(x86-64)"],
    ),
    "rawpmu-events": (["/usr/share/rawpmu/events/mapfile.csv"], []),
    "rawpmu-dkms": (["/usr/lib/udev/rules.d/60-rawpmu.rules"], ["dkms", "shadow-utils"]),
}
# With the checkout's build out of reach, the installed files must be the ones that work.
READING = """
xz -dc /opt/rawpmu/tests/fixtures/manual/capture.rawpmu.xz >/opt/capture.rawpmu && cd /opt
mv rawpmu/build rawpmu/away
cc read_passes.c $(pkg-config --cflags --libs rawpmu-analysis) -o read_passes
./read_passes capture.rawpmu
export PATH=/usr/local/bin:$PATH RAWPMU_BACKEND=time
rawpmu record --function getpwnam -o hooked.rawpmu -- getent passwd root root root
rawpmu report --json hooked.rawpmu >hooked.json
{more}
mv rawpmu/away rawpmu/build
"""
PYTHON = """python3 -Ic 'import rawpmu
print("read", rawpmu.read("capture.rawpmu").description["regions"][0]["passes"])
print("explained", rawpmu.explain("capture.rawpmu")["regions"][0]["name"])'"""
IN_GUEST = """
export PATH=/usr/local/bin:/usr/sbin:/usr/bin USER=reader
/usr/lib/systemd/systemd-udevd --daemon 2>/dev/null
{load}
udevadm settle
stat -c 'device %U:%G %a' /dev/rawpmu
cd /run
setpriv --reuid reader --regid users --init-groups sh -ec '{use} rawpmu plan -e uops_issued.any'
udevadm control --exit
rmmod rawpmu
"""
AFTERWARDS = """
cd /opt/rawpmu && {remove}
! find /usr /lib/modules/ -xdev -iname '*rawpmu*' | grep .
"""


class Install(GuestCase):
    def new_root(self):
        """Hard links to the lab's root, but for the files that change in place."""
        lab_root = self.succeed(
            "bash", "-c", '. scripts/common.sh; echo "$lab_root"', cwd=ROOT
        ).strip()
        root = Path(tempfile.mkdtemp(dir=Path(lab_root).parent, prefix="install-"))
        self.addCleanup(shutil.rmtree, root)
        root.chmod(0o755)
        for part in Path(lab_root).iterdir():
            self.succeed("cp", "-a" if part.name in ("etc", "var", "root") else "-al", part, root)
        return root

    def natively(self, root, script):
        done = run(ROOT / "tests/lab/enter", "--root", root, "bash", "-ec", script)
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr)[-6000:])
        return done.stdout

    def install(self, script):
        root, tables = self.new_root(), self.scratch / "tools/perf/pmu-events/arch/x86"
        shutil.copytree(ROOT / "build/events", tables)
        linux = self.scratch.relative_to(ROOT)
        disguise = DISGUISE.format(kernel=self.guest.machine.kernel, linux=linux)
        self.natively(root, disguise + script)
        return root

    def use(self, root):
        steps = IN_GUEST.format(load=manual.script("load"), use=manual.script("use"))
        (root / "opt/steps").write_text(steps)
        enter = f"""
        rmmod rawpmu; mount -t tmpfs -o mode=1777 none {root}/run; mount -t tmpfs none {root}/tmp
        for part in dev proc sys; do mount --rbind /$part {root}/$part; done
        SYSTEMD_IGNORE_CHROOT=1 chroot {root} sh -e /opt/steps
        """
        output = self.output(self.shell(enter))
        self.assertIn("device root:rawpmu 660", output)
        self.assertRegex(output, r"\b20 instructions, .* backend module")

    def read(self, root, with_python=True):
        (program,) = (text for label, text in manual.blocks("c") if label == "reader")
        (root / "opt/read_passes.c").write_text(program)
        output = self.natively(root, READING.format(more=PYTHON if with_python else ""))
        self.assertRegex(output, r"(?m)^[1-9]\d* slow passes$")
        (hooked,) = json.loads((root / "opt/hooked.json").read_text())["regions"]
        self.assertEqual((hooked["name"], hooked["passes"]), ("getpwnam", 3))
        self.assertEqual("read 8000\nexplained tick-to-trade\n" in output, with_python)

    @on(Machine("skylake", "6.12"))
    def test_packages(self):
        lint = "lintian --fail-on error,warning build/deb/*.changes"
        root = self.install(manual.script("packages") + lint)
        self.use(root)
        self.read(root)
        self.assertTrue((root / "usr/lib/systemd/user/rawpmu-record.service").is_file())
        self.assertEqual(list((root / "etc/systemd").rglob("*rawpmu*")), [])
        purge = "apt-get purge $(dpkg-query -Wf '${Package} ' '*rawpmu*')"
        self.natively(root, AFTERWARDS.format(remove=purge))

    def check_rpms(self, root):
        def query(option, package):
            return set(self.natively(root, f"rpm -q {option} {package}").split())

        for package, (files, needs) in RPM_CONTENTS.items():
            self.assertLessEqual(set(files), query("--list", package))
            self.assertLessEqual(set(needs), query("--requires", package))
        self.assertIn("librawpmu.so.1()(64bit)", query("--provides", "rawpmu-libs"))
        libraries = {need for need in query("--requires", "rawpmu-libs") if ".so" in need}
        self.assertEqual({name for name in libraries if not re.match("libc|ld-", name)}, set())
        self.natively(root, "rpm --verify --nodeps " + " ".join(RPM_CONTENTS))
        self.assertIn(": installed", self.natively(root, "dkms status rawpmu"))

    @on(Machine("skylake", "5.10"))
    def test_rpms(self):
        root = self.install(RPM)
        self.check_rpms(root)
        self.natively(root, RPM_UPGRADE)
        self.check_rpms(root)
        self.use(root)
        self.read(root, with_python=False)
        erase = f"rpm --erase --nodeps {' '.join(RPM_CONTENTS)}; rm /usr/local/lib/pkgconfig"
        self.natively(root, AFTERWARDS.format(remove=erase))

    @on(Machine("sapphirerapids", "6.12"))
    def test_a_clone(self):
        ((_, cmake),) = manual.blocks("cmake")
        lists = in_lab_root(self.file("CMakeLists.txt", cmake)).relative_to("/mnt")
        quickly = "export CFLAGS=-O0\n"
        root = self.install(quickly + manual.script("source") + CMAKE.format(lists=lists))
        self.use(root)
        self.read(root)
        version = re.search(r"rawpmu-(\S+)", manual.script("source"))[1]
        remove = f"dkms remove rawpmu/{version} --all; rm -r /usr/src/rawpmu-*; make uninstall"
        self.natively(root, AFTERWARDS.format(remove=remove))
