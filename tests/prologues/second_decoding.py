# SPDX-License-Identifier: MIT
"""Checks moved prologues against objdump, which shares no code with Zydis."""

import re
import subprocess
import tempfile
from typing import NamedTuple

BIAS = 0x7F0000000000
# The routine's address lies among the code, where objdump must not lose its step: these are nops.
ROUTINE = b"\x90" * 8
LINE = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)$", re.MULTILINE)
TRANSFER = re.compile(r"(?:(?:addr32|bnd|repz|data16|rex\.W|notrack|[cd]s) )*(j\w+|call|ret)\b")
DIRECT = re.compile(r"(?:j\w+(?:,p[nt])?|call|loop\w*|xbegin) (?:0x)?([0-9a-f]+)$")
RELATIVE = re.compile(r"-?0x[0-9a-f]+\(%rip\)(.*) # (?:0x)?([0-9a-f]+)$")


class Mismatch(Exception):
    pass


class Instruction(NamedTuple):
    next: int
    text: str  # with the file's own address in place of any displacement from %rip
    transfer: str | None  # the mnemonic of a jump, call or return
    target: int | None  # of a direct one


def expect(what, found, wanted):
    if found != wanted:
        raise Mismatch(f"{what}: {found}, not {wanted}")


def disassemble(*arguments, bias=0):
    """Returns {address in the file: instruction}."""
    command = ["objdump", "--wide", "--disassemble-zeroes", "--insn-width=16", *arguments]
    instructions = {}
    for start, raw, printed in LINE.findall(subprocess.check_output(command, text=True)):
        text = " ".join(re.sub(r" <.*>$", "", printed).split())
        text = RELATIVE.sub(lambda found: f"[{int(found[2], 16) - bias:#x}]{found[1]}", text)
        transfer, direct = TRANSFER.match(text), DIRECT.search(text)
        address = int(start, 16) - bias
        instructions[address] = Instruction(
            address + len(raw.split()),
            text,
            transfer and transfer[1],
            direct and int(direct[1], 16) - bias,
        )
    return instructions


def disassemble_placed(hooks):
    start = min(hook.address for hook in hooks)
    image = bytearray(b"\x90" * (max(hook.address for hook in hooks) + 128 - start))
    for hook in hooks:
        image[hook.address - start : hook.address - start + len(hook.code)] = hook.code
    with tempfile.NamedTemporaryFile() as file:
        file.write(image)
        file.flush()
        options = ["-D", "-b", "binary", "-m", "i386:x86-64", f"--adjust-vma={BIAS + start}"]
        return disassemble(*options, file.name, bias=BIAS)


def patch_of(hook):
    """The bytes at the function's start that are overwritten."""
    if hook.short_jump_at:
        return range(hook.short_jump_at, hook.short_jump_at + 2)
    return range(hook.jump_at, hook.jump_at + 5)


class Checker:
    def __init__(self, path):
        self.original = disassemble("-d", path)
        self.before = {found.next: address for address, found in self.original.items()}
        self.sources = {}
        for address, instruction in self.original.items():
            if instruction.target is not None:
                self.sources.setdefault(instruction.target, []).append(address)

    def faults(self, hooks):
        placed, owners = disassemble_placed(hooks), {}
        for hook in hooks:
            try:
                self.check_patch(hook)
                self.check_path(hook, placed, hook.entry, hook.address, 0)
                for byte in {*patch_of(hook), *range(hook.jump_at, hook.jump_at + 5)}:
                    expect("a byte's owner", owners.setdefault(byte, hook.entry), hook.entry)
            except (Mismatch, KeyError) as mismatch:
                yield f"{hook.name}: {mismatch!r}"

    def check_patch(self, hook):
        patch, first = patch_of(hook), self.original[hook.entry]
        expect(
            "the patch's start", patch.start, first.next if first.text == "endbr64" else hook.entry
        )
        expect("branches into the patch", [byte for byte in patch[1:] if byte in self.sources], [])
        own = range(hook.entry, hook.entry + hook.size)
        sources = self.sources.get(hook.entry, []) + self.sources.get(patch.start, [])
        loops = [at for at in sources if at in own and self.original[at].transfer != "call"]
        expect("loops to the entry", loops, [])
        if hook.short_jump_at:
            self.check_padding(hook.jump_at)
            expect("a short jump reaches", -128 <= hook.jump_at - patch.stop <= 127, True)
        elif hook.size:
            expect("the patch is in the function", patch[-1] in own, True)

    def check_padding(self, start):
        last = self.original[self.before[start]]
        expect("padding follows a ret or jmp", last.transfer in ("ret", "jmp"), True)
        for byte in range(start, start + 5):
            expect("a branch into padding", byte in self.sources, False)
            if byte in self.original:
                filler = re.search(r"\bnop|^int3|^xchg %ax,%ax", self.original[byte].text)
                expect("padding", bool(filler), True)

    def check_path(self, hook, placed, old_at, new_at, added):
        """Follows the original and the moved code in step, until control leaves the moved code."""
        new, is_moved = placed[new_at], hook.entry <= old_at < patch_of(hook).stop
        if new.transfer == "jmp" and new.target == new.next:
            self.check_path(hook, placed, old_at, new.next, added + 1)
            return
        if not is_moved:
            expect("the way back", (new.transfer, new.target), ("jmp", old_at))
            expect("added jumps", added + 1, hook.detours)
            return
        old = self.original[old_at]
        if old.transfer == "call":
            self.check_call(hook, placed, old, new, added)
        elif old.transfer in ("jmp", "ret"):
            expect(
                "the exit",
                (new.transfer, new.target or new.text),
                (old.transfer, old.target or old.text),
            )
            expect("added jumps", added, hook.detours)
        else:
            if old.transfer:
                expect("the condition", new.transfer, old.transfer)
                self.check_path(hook, placed, old.target, new.target, added)
            else:
                expect("the instruction", new.text, old.text)
            self.check_path(hook, placed, old.next, new.next, added)

    def check_call(self, hook, placed, call, jump, added):
        slot = re.fullmatch(r"jmp \*\[(\w+)\]", jump.text)
        offset = int(slot[1], 16) - hook.address if slot else len(hook.code)
        expect("the routine", hook.code[offset : offset + 8], ROUTINE)
        expect("the return address", hook.resume, call.next)
        expect("it is past the patch", hook.resume >= patch_of(hook).stop, True)
        expect("the callee", hook.callee, call.target or 0)
        # The jump to the routine and the one from it are added, and its call stands for this one.
        expect("added jumps", added + 2 + (call.target is None), hook.detours)
        if call.target is None:
            pushed = re.sub(
                r"\*(\w*)\(%rsp\)", lambda m: f"*{int(m[1] or '0', 16) + 8:#x}(%rsp)", call.text
            )
            through = placed[hook.address + hook.callee_at]
            expect("the operand", through.text, pushed.replace("call", "jmp"))
