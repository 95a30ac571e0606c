/* Fails once and forks two children, of which one fails twice. All three stay until a signal, or
 * for two minutes. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    clFinish(NULL);
    if (!fork()) {
        printf("idle %d\n", getpid());
    } else if (!fork()) {
        clRetainKernel(NULL);
        clRetainKernel(NULL);
        printf("busy %d\n", getpid());
    }
    fflush(stdout);
    return sleep(120);
}
