/* The regions CODE and DATA are named before this is read. The host moves `shared` to wherever
   there is room, and puts each launch's arguments, scratch and stack after the end of `local`. */

OUTPUT_ARCH(epiphany)
ENTRY(coprthr_vectors)

PHDRS { vectors PT_LOAD; start PT_LOAD; code PT_LOAD; data PT_LOAD; }

SECTIONS
{
    .vectors 0 : { KEEP(*(.vectors)) } :vectors
    /* The vendor's loader has 0x28 to 0x67. The lock, the job and the team follow. */
    .start : {
        KEEP(*(.start)) . = ALIGN(8);
        /* Those of which each core has a copy, if any. */
        coprthr_variables = .;
        INCLUDE variables.ld
        . = ALIGN(8);
        coprthr_variables_end = .;
    } > local :start
    .text : { *(.text .text.*) *(.rodata .rodata.*) . = ALIGN(8); } > CODE :code
    .data : { *(.data .data.* .sdata .sdata.*) *(.bss .bss.* .sbss .sbss.* COMMON) } > DATA :data
    /DISCARD/ : { *(.comment .debug_* .stab .stabstr .eh_frame) }
}
