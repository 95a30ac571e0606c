# Marks a binary as one for FreeBSD 14.0. zig's own note is lost to --gc-sections.
.section .note.tag,"a",%note
.p2align 2
.long 8, 4, 1
.asciz "FreeBSD"
.long 1400000
