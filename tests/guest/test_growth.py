# SPDX-License-Identifier: MIT
"""Today's programs, on a module whose ioctl arguments have grown as a later release's may."""

import re
import shutil

from guest import SKYLAKE, GuestCase, on, slow
from support import ROOT

ARGUMENT = r"(struct rawpmu_(?:claim|program|read) \{.*?\n)\};"


class Growth(GuestCase):
    @slow
    @on(SKYLAKE)
    def test_a_module_serves_smaller_arguments_than_its_own(self):
        for folder in ("kmod", "uapi"):
            shutil.copytree(ROOT / folder, self.scratch / folder)
        shutil.copy(ROOT / "Kbuild", self.scratch)
        header = self.scratch / "uapi/rawpmu_device.h"
        grown, count = re.subn(ARGUMENT, r"\1__u64 later[64];\n};", header.read_text(), flags=re.S)
        self.assertEqual(count, 3)
        header.write_text(grown)
        make = [ROOT / "tests/lab/enter", "make", "-s", "-C", "/kernels/newest/build", "modules"]
        no_btf = ["CONFIG_DEBUG_INFO_BTF_MODULES=", "CONFIG_PAHOLE_VERSION=0", "PAHOLE=none"]
        self.succeed(*make, f"M=/mnt/{self.scratch.relative_to(ROOT)}", *no_btf)

        # `stat` makes all three requests, and a reply of the module's size would overrun its stack.
        stat = "rawpmu stat --pin 1 -e instructions:u true"
        result = self.shell(f"rmmod rawpmu && insmod rawpmu.ko && {stat}")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, r"[1-9][\d,]+ +instructions:u")
        self.assertIn("module", result.stderr)
