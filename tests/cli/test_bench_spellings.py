# SPDX-License-Identifier: MIT
"""A snippet in another assembler's spelling is measured as meant, or refused with advice."""

from support import RAWPMU, Case, run

BENCH = ["bench", "--timeout=600", "--unroll=1", "--runs=1"]
# GNU as assembles each of these, to something else.
MISREAD = {
    "mov rax, qword [r14]": "qword ptr [r14]",
    "nop; again: MOV AL,BYTE[r14]": "qword ptr [r14]",
    "movaps xmm0, oword [r14]": "qword ptr [r14]",
    "mov eax, dword ds:[r14]": "qword ptr [r14]",
    "add rax, byte +1": "qword ptr [r14]",
    "call near [r14]": "indirect jump",
    "add eax, 010": "octal",
    "mov rax, (r14)": "[r14], or in AT&T",
    "addq rax, rbx": "other way",
    "movq rax, rbx": "other way",
    "mov eax, 1+2<<3": "parentheses",
    "mov eax, 1|2+3": "parentheses",
    "mov [%r14], %rax": "two syntaxes",
    "nop\n; inc rax": "line 2, '; inc rax'",
    "\nnop ; inc rax\nnop": "line 2, '; inc rax'",
    "nop    ; pause": "comment starts with #",
    "#if 0\nnop\n#endif": "write .if",
    ".code32; inc eax": "64-bit",
    "nop; .data; inc rax": "would not be run",
    "mov al, 300": "shortened",
    "add $1, (%r14)": "suffix",
    "mov rax, counter": "'counter', which is no register",
    "vmovaps ymm0, yword [r14]": "ymmword ptr",
    "here: lea rax, [here]": "[rip + label]",
}
FOREIGN = {
    "mov eax, 0FFh": "0xff",
    "mov eax, 101b": "0b1",
    "mov eax, 1_000": "0b1",
    "mov eax, $10": "no $",
    "here: lea rax, [rel here]": "[rip + label] for",
    "mov rax, [fs:r14]": "fs:[r14]",
    "jmp near next; next:": "leave the size out",
    "fadd st0, st1": "st(1)",
    "mov r8l, 1": "r8b",
    "times 3 nop": ".rept",
    "%rep 3\nnop\n%endrep": ".rept",
    "3*|nop|": ".rept",
    "|8": ".nops",
    "PFC_STOP": "--init",
    "db 0x90": ".byte",
    "size equ 5": ".set",
    "twice macro": ".endm",
    "align 16": ".balign",
    "bits 64": "leave this out",
    "@@: jmp @b": "1b",
    "nop // why": "starts with #",
    "add rax, 1 ; bump %rax": "starts with #",
    "nop;do nothing": "starts with #",
}
MEANT = {
    "mov rax, qword ptr [r14]": "498b06",
    "mov rax, [r14] # not qword [r14] ; nor 010": "498b06",
    "/* 5%rax; byte */ mov rax, [r14]": "498b06",
    "nop # old Mac\rnop": "9090",
    "nop;\r\nnop;\r\n": "9090",
    "mov al, ';'": "b03b",
    "mov al, 0x010; mov al, 07": "b010b007",
    "mov al, (1+2)<<3; mov al, 1<<3; and al, -1": "b018b00824ff",
    "movq xmm0, rax": "66480f6ec0",
    "mov rax, fs:[0]": "64488b042500000000",
    "mov rax, [fs:0]": "64488b042500000000",
    "addq %rax, %rbx": "4801c3",
    "mov $010, %al": "b008",
    "jmp short 1f; 1:": "eb00",
    ".byte 0220": "90",
    ".macro times; nop; .endm; times": "90",
    ".intel_syntax noprefix; mov rax, [r14]; .att_syntax; mov (%r14), %rax": "498b06498b06",
}


class Spellings(Case):
    def test_each_is_refused_with_the_spelling_to_use(self):
        for snippet, advice in {**MISREAD, **FOREIGN}.items():
            with self.subTest(snippet):
                self.refused(2, advice, *BENCH, "--asm", snippet)

    def test_every_source_of_code_is_checked(self):
        nasm = "mov rax, qword [r14]"
        self.refused(2, "--init, line 1", *BENCH, "--asm=nop", "--init", nasm)
        self.refused(2, "--compare, line 1", *BENCH, "--asm=nop", "--compare", nasm)
        self.refused(2, "a.s, line 2", *BENCH, "--file", self.file("a.s", f"nop\r\n{nasm}\r\n"))

    def test_what_only_looks_foreign_is_measured_without_a_word(self):
        code = self.scratch / "code"
        for snippet, expected in MEANT.items():
            done = run(RAWPMU, *BENCH, "--dump-code", code, "--asm", snippet)
            self.assertNotIn("line", done.stderr, snippet)
            self.assertEqual(code.read_bytes().hex(), expected, snippet)

    def test_what_could_mean_either_is_pointed_out(self):
        for snippet, warning in {
            "nop ; pause": "'pause' is taken as code",
            "nop; pause\nnop": "'pause' is taken as code",
            ".balign 16; nop": "end it with '.balign 16'",
        }.items():
            self.assertIn(warning, run(RAWPMU, *BENCH, "--asm", snippet).stderr)
