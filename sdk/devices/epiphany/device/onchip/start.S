/* Where a core starts and ends. This is at the same place in every program, so the host may write
   another over it while the core is on its way to sleep. */

#include "layout.h"

#define JOIN(prefix, name) prefix##name
#define EXPAND(prefix, name) JOIN(prefix, name)
#define C_NAME(name) EXPAND(__USER_LABEL_PREFIX__, name)

    .global C_NAME(__coprthr_job)
    .set    C_NAME(__coprthr_job), JOB_ADDRESS
    .global C_NAME(__coprthr_item)
    .set    C_NAME(__coprthr_item), TEAM_ADDRESS

/* The targets are global because binutils 2.40 misplaces a branch to a local label in another
   section. */
    .section .vectors, "ax"
    .global coprthr_vectors, coprthr_start, coprthr_exception
coprthr_vectors:
    b.l     coprthr_start
    b.l     coprthr_exception

    .section .start, "ax"
    .balign 8
    .global C_NAME(__coprthr_stop)
/* __coprthr_stop(outcome, detail) */
C_NAME(__coprthr_stop):
    mov     r2, #JOB_ADDRESS + JOB_MAILBOX
    ldr     r2, [r2]
    str     r1, [r2, #1]
    str     r0, [r2]
    gie
sleep:
    idle
    b       sleep

/* The host resets the chip after this, so the interrupt is never left. */
coprthr_exception:
    mov     r0, #EXCEPTION
    movfs   r1, iret
    b       C_NAME(__coprthr_stop)

/* Starting is an interrupt, and exceptions are held back until it is left. */
coprthr_start:
    mov     r0, %low(run)
    movts   iret, r0
    rti
run:
    mov     r0, #0
    movts   config, r0
    movts   imask, r0
    mov     r0, #JOB_ADDRESS + JOB_STACK
    ldr     sp, [r0]
    mov     r0, %low(C_NAME(__coprthr_main))
    movt    r0, %high(C_NAME(__coprthr_main))
    jalr    r0
    mov     r0, #FINISHED
    b       C_NAME(__coprthr_stop)

/* __coprthr_switch(void **from, void *to) changes stacks, with the registers that a callee keeps.
   The first two words of a frame belong to whatever is called next. */
    .macro  kept_registers move
    \move   r4, [sp, #1]
    \move   r6, [sp, #2]
    \move   r8, [sp, #3]
    \move   r10, [sp, #4]
    \move   r14, [sp, #SWITCH_RETURN_WORD / 2]
    \move   r32, [sp, #6]
    \move   r34, [sp, #7]
    \move   r36, [sp, #8]
    \move   r38, [sp, #9]
    \move   r40, [sp, #10]
    \move   r42, [sp, #11]
    .endm

    .section .text.switch, "ax"
    .balign 4
    .global C_NAME(__coprthr_switch)
C_NAME(__coprthr_switch):
    sub     sp, sp, #4 * SWITCH_FRAME_WORDS
    kept_registers strd
    str     sp, [r0]
    mov     sp, r1
    kept_registers ldrd
    add     sp, sp, #4 * SWITCH_FRAME_WORDS
    rts
