# SPDX-License-Identifier: MIT
"""pip's build backend. The wheel holds the package, the reading library and the command."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import subprocess
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
TAG = "py3-none-linux_x86_64"
METADATA = """\
Metadata-Version: 2.1
Name: rawpmu
Version: {version}
Summary: Reads rawpmu's captures as Arrow, and writes them as Parquet
License: MIT
Requires-Python: >=3.9
Provides-Extra: parquet
Requires-Dist: pyarrow>=15; extra == "parquet"
"""
WHEEL = f"Wheel-Version: 1.0\nGenerator: rawpmu\nRoot-Is-Purelib: false\nTag: {TAG}\n"


class UnsupportedOperation(Exception):
    """PEP 517's name for the refusal to build a source distribution."""


def read_version() -> str:
    header = (CHECKOUT / "lib/include/rawpmu.h").read_text()
    return str(re.findall(r'#define RAWPMU_VERSION "(.*)"', header)[0])


def package_files() -> dict[str, bytes]:
    """The links in _native lead into the build, and the wheel gets what they lead to."""
    paths = (path for path in sorted((HERE / "rawpmu").rglob("*")) if not path.is_dir())
    return {str(x.relative_to(HERE)): x.read_bytes() for x in paths if x.suffix != ".pyc"}


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    subprocess.run(["make", "-s", jobs, "-C", CHECKOUT, "all"], check=True)
    version = read_version()
    info, name = f"rawpmu-{version}.dist-info", f"rawpmu-{version}-{TAG}.whl"
    files = package_files()
    files[f"{info}/LICENSE"] = (CHECKOUT / "LICENSES/MIT").read_bytes()
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = WHEEL.encode()
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if "/_native/" in path else 0o100644) << 16
            wheel.writestr(entry, content)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the package is built from rawpmu's whole checkout: build a wheel")
