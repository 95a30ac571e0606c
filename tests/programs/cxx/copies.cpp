// In SEMIAUTO, whatever copies or moves a container's elements takes the newest ones.
#define __CLVECTOR_SEMIAUTO
#define __CLMULTI_ARRAY_SEMIAUTO
#include <clmulti_array.h>
#include <clvector.h>
#include "check.h"

// Leaves 1 on the host and 2 on the device.
static void compute(clvector<int>& v)
{
    clvector<int>(4, 1).swap(v);
    v.clmattach(stddev);
    v = v + 1;
}

static void copies()
{
    clvector<int> v, attached(4), detached(4), empty;
    compute(v);
    attached.reserve(9);
    attached.clmattach(stddev);
    attached = detached = empty = v;
    clvector<int> made(v), second(attached);
    CHECK(detached[3] == 2 && empty[3] == 2 && made[3] == 2 && second[3] == 2);

    v = v + 1;
    v = *&v;
    attached = v;
    made = attached;
    detached = attached * 10;
    CHECK(made[3] == 3 && detached[3] == 30);

    // What the host wrote last is copied as it is.
    v.clmsync(stddev, 0, CL_MEM_HOST);
    v[0] = 7;
    attached = v;
    CHECK(clvector<int>(v)[0] == 7 && attached[0] == 7);

    clvector<bool> flags(3, true), same(flags);
    same.push_back(false);
    CHECK(same[2] && !same[3]);
}

static void kernels_written_by_hand()
{
    clndrange_t range = clndrange_init1d(0, 4, 0);
    cl_kernel add = clsym(stddev, clopen(stddev, "kernels.cl", 0), "add", 0), copy = clsym(stddev, 0, "copy", 0);
    clvector<int> v(4, 1), other(4);
    v.clmattach(stddev), other.clmattach(stddev);
    clforka(stddev, 0, add, &range, CL_EVENT_NOWAIT, 1, v.get_ptr());
    v.clmsync(stddev, 0, CL_MEM_HOST);
    clfork(stddev, 0, add, &range, CL_EVENT_NOWAIT);
    CHECK(clvector<int>(v)[0] == 3);

    // This kernel only reads it.
    v.clmsync(stddev, 0, CL_MEM_HOST);
    clforka(stddev, 0, copy, &range, CL_EVENT_WAIT, v.get_ptr(), other.get_ptr());
    v[0] = 9;
    CHECK(clvector<int>(v)[0] == 9 && clvector<int>(other)[0] == 3);
}

static void changes_of_size()
{
    clvector<int> v;
    compute(v), v.resize(100);
    CHECK(v[3] == 2 && v[4] == 0);
    compute(v), v.reserve(100);
    CHECK(v[3] == 2);
    compute(v), v.push_back(5), v.push_back(6);
    CHECK(v[3] == 2 && v[4] == 5);
    compute(v), v.insert(v.begin(), 2, 8);
    CHECK(v[1] == 8 && v[2] == 2);
    compute(v), v.erase(v.begin());
    CHECK(v[0] == 2);
    compute(v), v.clear(), v.push_back(5), v.push_back(6);
    CHECK(v[0] == 5);
    compute(v), v.assign(3, 4), v.push_back(6);
    CHECK(v[0] == 4);
#if __cplusplus >= 201103L
    compute(v), v.emplace_back(5), v.insert(v.end(), {6, 7}), v.shrink_to_fit();
    CHECK(v[3] == 2 && v[6] == 7);
    compute(v);
    void* storage = v.get_ptr();
    clvector<int> moved(std::move(v));
    CHECK(moved.get_ptr() == storage);
#endif
}

static void arrays()
{
    clmulti_array<int, 2> a(boost::extents[2][3]), b(a), wrong(boost::extents[3][2]);
    a.clmattach(stddev), b.clmattach(stddev);
    a = a + 5;
    b = a;
    clmulti_array<int, 2> c(b);
    b.clmsync(stddev, 0, CL_MEM_HOST);
    a.resize(boost::extents[4][4]);
    CHECK(b[1][2] == 5 && c[1][2] == 5 && a[1][2] == 5);
    try {
        wrong = b;
        CHECK(false);
    } catch (const length_error&) {
    }
}

struct Fussy {
    Fussy operator+(const Fussy&) const { throw runtime_error("no sums"); }
};

static void failures()
{
    clvector<Fussy> fussy(2);
    try {
        fussy = fussy + fussy;
        CHECK(false);
    } catch (const runtime_error&) {
    }
    clvector<int> v(2, 1), longer(3);
    try {
        v += longer;
        CHECK(false);
    } catch (const length_error& error) {
        CHECK(strstr(error.what(), "an operand has 3 elements and the target has 2") && v[0] == 1);
    }
}

int main()
{
    copies();
    kernels_written_by_hand();
    changes_of_size();
    arrays();
    failures();
    return PASSED();
}
