// Where the data is after an assignment, and which context ran it. Another file of the program
// has the same statement in another mode.
#include <clvector.h>
#include "check.h"

void double_on_host(clvector<int>& v);

#ifdef OTHER_FILE
void double_on_host(clvector<int>& v) { v = v + v; }
#else

static bool is_attached(clvector<int>& v) { return clmctl(v.get_ptr(), CL_MCTL_GET_STATUS) & 4; }

int main()
{
    // The first size is a multiple of every group size, and the second is not.
    for (int n = 512; n > 0; n -= 511) {
        clvector<int> v(n, 1), kept(n, 5);
        v.reserve(1024);
        v.data()[n] = -1;
        kept.clmattach(stddev);
#ifdef __CLVECTOR_SEMIAUTO
        v.clmattach(stddev);
        v = v + kept;
        CHECK(v[0] == 1);
        v.clmsync(stddev, 0, CL_MEM_HOST);
#else
        kept[0] = 4;
        v = v + kept;
        CHECK(v[0]++ == 5 && !is_attached(v));
#endif
        CHECK(v[0] == 6 && v.data()[n] == -1 && is_attached(kept));
        double_on_host(v);
        CHECK(v[0] == 12);
    }
    return PASSED();
}
#endif
