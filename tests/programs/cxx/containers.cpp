// The containers and their allocator, with kernels written by hand.
#include <clmulti_array.h>
#include <clvector.h>
#include <stdcl.h>
#include "check.h"

#ifndef __stdclpp__
#error __stdclpp__ is missing
#endif

static bool is_attached(void* block) { return clmctl(block, CL_MCTL_GET_STATUS) & 4; }

static void allocator_members()
{
    clmalloc_allocator<void>::rebind<int>::other ints;
    clmalloc_allocator<int>::pointer block = ints.allocate(4, 0);
    ints.construct(block, 7);
    CHECK(*ints.address(*block) == 7 && clsizeofmem(block) == 16 && !is_attached(block));
    CHECK(ints == clmalloc_allocator<char>(ints) && !(ints != ints));
    ints.destroy(block);
    ints.deallocate(block, 4);
    try {
        ints.allocate(ints.max_size() + 1);
        CHECK(false);
    } catch (const bad_alloc&) {
    }
    list<string, clmalloc_allocator<string> > words(2, "word");
    CHECK(words.back() == "word");
}

int main()
{
    CLCONTEXT* cp = stdcpu;
    cl_kernel add = clsym(cp, clopen(cp, "kernels.cl", 0), "add", 0);
    int n = 6;
    clndrange_t range = clndrange_init1d(0, n, 0);
    allocator_members();

    clvector<int> v;
    v.clmattach(cp), v.clmsync(cp, 0, CL_MEM_HOST), v.clarg_set_global(cp, add, 1), v.clmdetach();
    CHECK(v.get_ptr() == 0);
    for (int i = 0; i < n; i++)
        v.push_back(i);
    v.clmattach(cp);
    clarg_set(cp, add, 0, 10);
    v.clarg_set_global(cp, add, 1);
    clfork(cp, 0, add, &range, CL_EVENT_NOWAIT);
    v.clmsync(cp, 0, CL_MEM_HOST | CL_EVENT_NOWAIT);
    clwait(cp, 0, CL_ALL_EVENT);
    CHECK(v[5] == 15 && v.get_ptr() == v.data());

    v.clmdetach();
    v.resize(1000);
    v.clmattach(cp);
    clforka(cp, 0, add, &range, CL_EVENT_WAIT, 1, v.get_ptr());
    v.clmsync(cp, 0, CL_MEM_HOST);
    clvector<int> copy(v), filled(3, 9), part(v.begin(), v.begin() + 2);
    CHECK(copy[5] == 16 && !is_attached(copy.get_ptr()) && filled[2] == 9 && part.size() == 2);
    filled = part;
    CHECK(filled.size() == 2 && filled[1] == 12);

    boost::array<int, 2> extents = {{1, 1}};
    clmulti_array<int, 2> m(extents), empty;
    m.resize(boost::extents[2][3]);
    m[1][2] = 5;
    m.clmattach(cp);
    m.clarg_set_global(cp, add, 1);
    clfork(cp, 0, add, &range, CL_EVENT_WAIT);
    m.clmsync(cp, 0, CL_MEM_HOST);
    clmulti_array<int, 2> twin(m);
    CHECK(twin[1][2] == 6 && twin.shape()[1] == 3 && m.get_ptr() == m.data());

    // What the headers leak, and what they must leave alone.
    float4 f = {{1, 2, 3, 4}};
    ostringstream text;
    text << cos(0.0) << pow(2.0, 3) << f.w << sizeof(int2) + sizeof(int4) + sizeof(float2) << endl;
    CHECK(text.str() == "18432\n" && string("a") + "b" == "ab" && (v.begin() + 1 < v.end()));
    return PASSED();
}
