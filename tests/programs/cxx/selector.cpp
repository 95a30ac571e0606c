// One assignment in FULLAUTO. Whether a kernel ran shows in the log of generated sources.
#define __CLVECTOR_FULLAUTO
#include <clvector.h>
#include "check.h"

int main()
{
    clvector<float> a(1 << 20, 2.0f), b(1 << 20, 3.0f), none;
    none = none + 1.0f;
    for (float scale = 1; scale < 4; scale++)
        a = a + scale * b;
    CHECK(a.front() == 20 && a.back() == 20);
    return PASSED();
}
