#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Moves the prologue of every exported function of libc and libstdc++, and checks each again.

Usage: survey.py [FILE...]   With files, it surveys their functions instead. It prints TAP.
"""

import collections
import ctypes
import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from second_decoding import BIAS, ROUTINE, Checker

PLACE = Path(__file__).resolve().parents[2] / "build/tests/prologues/place"
LIBRARIES = ["libc.so.6", "libstdc++.so.6"]
LEAST_SHARE = 0.9
FIRST_ADDRESS, ROOM = 0x40000000, 128
SYMBOL = re.compile(r"^ *\d+: (\w+) +(\w+) (FUNC|IFUNC) +\w+ +\w+ +\d+ ([^@\s]+)", re.MULTILINE)


class LinkMap(ctypes.Structure):
    _fields_ = (("bias", ctypes.c_uint64), ("path", ctypes.c_char_p))


class Variant(ctypes.Structure):
    """glibc's struct libc_ifunc_impl."""

    _fields_ = (("name", ctypes.c_char_p), ("address", ctypes.c_uint64), ("usable", ctypes.c_bool))


def link_map(library):
    """In glibc, a library's handle points to this."""
    return LinkMap.from_address(library._handle)


def symbols(path):
    return SYMBOL.findall(subprocess.check_output(["readelf", "-sW", path], text=True))


def functions_of(path, library=None):
    """Returns {entry: (name, size)}. An IFUNC stands for its choice, if that is in `library`."""
    functions, chosen = {}, {}
    for value, size, kind, name in symbols(path):
        if kind == "FUNC":
            functions[int(value, 16)] = name, int(size, 0)
        elif library:
            entry = ctypes.cast(library[name], ctypes.c_void_p).value - link_map(library).bias
            if 0 < entry < Path(path).stat().st_size:
                chosen[entry] = name, 0
    return chosen | functions


def variants_of(path, library):
    """What libc's IFUNCs would choose on any processor."""
    functions, found = {}, (Variant * 64)()
    for name in {name for _, _, kind, name in symbols(path) if kind == "IFUNC"}:
        count = library["__libc_ifunc_impl_list"](name.encode(), found, ctypes.c_size_t(len(found)))
        for variant in found[:count]:
            functions[variant.address - link_map(library).bias] = variant.name.decode(), 0
    return functions


def move(path, functions):
    """Returns the hooks, and {name: reason} for the functions that were refused."""
    asked = [
        {"entry": entry, "name": name, "size": size, "address": FIRST_ADDRESS + index * ROOM}
        for index, (entry, (name, size)) in enumerate(sorted(functions.items()))
    ]
    lines = "".join(f"{one['entry']} {one['size']} {BIAS + one['address']}\n" for one in asked)
    command = [PLACE, path, str(BIAS), str(int.from_bytes(ROUTINE, "little"))]
    answers = subprocess.check_output(command, input=lines, text=True).splitlines()
    hooks, refusals = [], {}
    for one, answer in zip(asked, map(json.loads, answers), strict=True):
        if "refusal" in answer:
            refusals[f"{one['name']} at {one['entry']:#x}"] = answer["refusal"]
        else:
            hooks.append(SimpleNamespace(**one | answer | {"code": bytes.fromhex(answer["code"])}))
    return hooks, refusals


def describe(title, hooks, refusals):
    total = len(hooks) + len(refusals)
    print(f"# {title}: {len(hooks)} of {total} functions moved, {len(hooks) / total:.1%}")
    for text, holds in {
        "by a short jump": lambda hook: hook.short_jump_at,
        "with a call": lambda hook: hook.resume,
        "with the larger copy of the stack": lambda hook: hook.copies_most,
    }.items():
        print(f"# {sum(bool(holds(hook)) for hook in hooks):7} moved {text}")
    reasons = (re.sub(r"(?<=has |ses )\d+|(?<=\+)\d+", "N", text) for text in refusals.values())
    for reason, count in collections.Counter(reasons).most_common():
        print(f"# {count:7} refused: {reason}")


def survey(title, path, functions, checker):
    """Yields (what is claimed, the faults found), and returns the hooks."""
    hooks, refusals = move(path, functions)
    describe(title, hooks, refusals)
    yield f"{title}: objdump agrees", list(checker.faults(hooks))
    yield (
        f"{title}: at least 90% are moved",
        list(refusals) * (len(hooks) < LEAST_SHARE * len(functions)),
    )
    vague = [name for name, text in refusals.items() if not re.match(r"its? .+: \w", text)]
    yield f"{title}: each of the rest has a reason", vague
    return hooks


def spoiled(hooks):
    """Yields (a fault, hooks that have it)."""

    def changed(hook, **changes):
        return SimpleNamespace(**vars(hook) | changes)

    call = next(hook for hook in hooks if hook.callee)
    short = next(hook for hook in hooks if hook.short_jump_at)
    push = next(hook for hook in hooks if hook.code[0] == 0x55 and hook.code[-5] == 0xE9)
    load = next(hook for hook in hooks if hook.code.startswith(b"\x48\x8b\x05"))
    yield "another instruction", [changed(push, code=b"\x53" + push.code[1:])]
    yield "a wrong way back", [changed(push, code=push.code[:-4] + bytes(4))]
    yield "a wrong operand", [changed(load, code=load.code[:3] + bytes(4) + load.code[7:])]
    yield "a wrong count of jumps", [changed(push, detours=2)]
    yield "a wrong callee", [changed(call, callee=call.callee + 1)]
    yield "a wrong return address", [changed(call, resume=call.resume + 1)]
    yield "a branch into the patch", [changed(short, jump_at=short.short_jump_at, short_jump_at=0)]
    yield "padding that is code", [changed(short, jump_at=short.short_jump_at + 3)]


def claims(files):
    for path in files:
        yield from survey(path, path, functions_of(path), Checker(path))
    for name in [] if files else LIBRARIES:
        library = ctypes.CDLL(name)
        path = link_map(library).path.decode()
        checker = Checker(path)
        hooks = yield from survey(name, path, functions_of(path, library), checker)
        if name != "libc.so.6":
            continue
        variants = yield from survey("libc's variants", path, variants_of(path, library), checker)
        missed = [fault for fault, bad in spoiled(hooks + variants) if not any(checker.faults(bad))]
        yield "the second decoding notices planted faults", missed


def main(files):
    failures = 0
    for number, (claim, faults) in enumerate(claims(files), 1):
        print(*(f"# {fault}\n" for fault in faults[:20]), sep="", end="")
        print(f"{'not ok' if faults else 'ok'} {number} {claim}", flush=True)
        failures += bool(faults)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
