/* Sends a wave through two slits, and draws the interference as wave.png.
 * Shows kernels that are compiled ahead of time and called by name: wave.cl is not needed to run.
 *
 *   clcc -k wave.cl -o wave_kernels.o
 *   cc wave.c wave_kernels.o $(pkg-config --cflags --libs stdcl) -lm -o wave && ./wave
 */
#include "png.h"

#include <math.h>
#include <stdcl.h>

enum { WIDTH = 512, HEIGHT = 384, CELLS = WIDTH * HEIGHT, STEPS = 1000 };
enum { BORDER = 32, WALL = 120, MIDDLE = HEIGHT / 2 };

static float keep_at(int x, int y)
{
    int from_middle = abs(y - MIDDLE);
    if (abs(x - WALL) <= 2 && abs(from_middle - 36) > 7)
        return 0.0f;
    float edge = fminf(fminf((float)x, (float)(WIDTH - 1 - x)), (float)(MIDDLE - 1 - from_middle));
    float depth = fmaxf(0.0f, 1.0f - edge / BORDER);
    return edge <= 0.0f ? 0.0f : 1.0f - 0.25f * depth * depth;
}

static float* new_field(CLCONTEXT* cp)
{
    float* field = clmalloc(cp, CELLS * sizeof(float), 0);
    if (!field)
        exit(1);
    memset(field, 0, CELLS * sizeof(float));
    clmsync(cp, 0, field, CL_MEM_DEVICE | CL_EVENT_WAIT);
    return field;
}

/* Crests are orange, troughs blue and metal white. */
static int draw(const char* file, const float* ez, const float* keep)
{
    static unsigned char pixels[CELLS][3];
    for (int at = 0; at < CELLS; at++) {
        float level = 255.0f * tanhf(2.5f * fabsf(ez[at]));
        int is_wall = keep[at] == 0.0f && abs(at % WIDTH - WALL) <= 2, is_crest = ez[at] > 0.0f;
        pixels[at][0] = (unsigned char)(is_wall ? 255 : level * (is_crest ? 1.0f : 0.15f));
        pixels[at][1] = (unsigned char)(is_wall ? 255 : level * 0.55f);
        pixels[at][2] = (unsigned char)(is_wall ? 255 : level * (is_crest ? 0.1f : 1.0f));
    }
    return write_png(file, WIDTH, HEIGHT, &pixels[0][0]);
}

int main(void)
{
    CLCONTEXT* cp = stdgpu ? stdgpu : stddev;
    if (!cp) {
        fputs("wave: no OpenCL device was found\n", stderr);
        return 1;
    }

    float *ez = new_field(cp), *hx = new_field(cp), *hy = new_field(cp), *keep = new_field(cp);
    for (int at = 0; at < CELLS; at++)
        keep[at] = keep_at(at % WIDTH, at / WIDTH);
    clmsync(cp, 0, keep, CL_MEM_DEVICE | CL_EVENT_WAIT);

    clndrange_t grid = clndrange_init2d(0, WIDTH, 64, 0, HEIGHT, 1);
    for (int step = 0; step < STEPS; step++) {
        float source = sinf(0.16f * (float)step) * fminf(1.0f, (float)step / 100.0f);
        clexec(cp, 0, &grid, update_magnetic, ez, hx, hy);
        clexec(cp, 0, &grid, update_electric, source, keep, ez, hx, hy);
    }
    clmsync(cp, 0, ez, CL_MEM_HOST | CL_EVENT_NOWAIT);
    clwait(cp, 0, CL_ALL_EVENT);

    /* The scene is its own mirror image, so the field must be too; and the wave must get through. */
    int is_mirrored = 1;
    float beyond_wall = 0.0f;
    for (int y = 1; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            is_mirrored &= fabsf(ez[y * WIDTH + x] - ez[(HEIGHT - y) * WIDTH + x]) < 1e-3f;
            if (x > WALL + 100)
                beyond_wall = fmaxf(beyond_wall, fabsf(ez[y * WIDTH + x]));
        }
    }
    int is_right = is_mirrored && beyond_wall > 0.1f && beyond_wall < 2.0f;

    if (draw("wave.png", ez, keep) != 0) {
        perror("wave.png");
        return 1;
    }
    printf("Ran %d steps on platform %s and drew wave.png.\n", STEPS, cp->platform_name);
    printf("The field is %s.\n", is_right ? "right" : "WRONG");
    return !is_right;
}
