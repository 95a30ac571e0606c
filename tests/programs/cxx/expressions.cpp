// Every CLETE operation, in whatever mode the command line chooses, against the same on scalars.
#include <stdcl.h>

#include <clvector.h>
#include <clmulti_array.h>
#include "check.h"

#include <complex>

#ifdef __CLVECTOR_SEMIAUTO
template <class C> void upload(C& c) { c.clmattach(stddev); }
template <class C> void download(C& c) { c.clmsync(stddev, 0, CL_MEM_HOST); }
#else
template <class C> void upload(C&) {}
template <class C> void download(C&) {}
#endif

const int N = 300;
clvector<float> x(N), y(N), real_out(N);
clvector<int> j(N), k(N), int_out(N);

// Evaluates one text twice: on the containers, and on each element under the same names.
#define COMPARE(out, expression)                                                         \
    do {                                                                                 \
        out = expression;                                                                \
        download(out);                                                                   \
        for (int i = 0; i < N; i++) {                                                    \
            const float x = ::x[i], y = ::y[i];                                          \
            const int j = ::j[i], k = ::k[i];                                            \
            const double expected = expression;                                          \
            (void)x, (void)y, (void)j, (void)k;                                          \
            CHECK(fabs(out[i] - expected) <= 2e-5 * (1 + fabs(expected)));               \
        }                                                                                \
    } while (0)

static float where(bool condition, float a, float b) { return condition ? a : b; }
static int peteCast(int, float a) { return int(a); }
static float PETE_identity(float a) { return a; }

static void operations()
{
    COMPARE(real_out, acos(x) + 2 * asin(x) + 3 * atan(y) + ceil(y) + 5 * cos(y) + cosh(x) + exp(x) + fabs(x));
    COMPARE(real_out, floor(y) + log(y) + 2 * log10(y) + 3 * sin(y) + sinh(x) + sqrt(y) + tan(x) + 4 * tanh(x));
    COMPARE(real_out, pow(y, x) + pow(2.0f, x) + pow(y, 2) + fmod(y, 0.75f) + atan2(x, y) + ldexp(x, k) + sqrt(k + 0.0));
    COMPARE(real_out, -x * +y / (1.5 - x) + j / k + where(x > 0, y, 2.0f) + peteCast(0, y) + PETE_identity(x));
    COMPARE(int_out, (j % k) + (j & k) * 3 + (j | 5) * 7 + (j ^ k) + (k << 2) + (1024 >> k) + ~j);
    COMPARE(int_out, (j < k) + 2 * (j <= k) + 4 * (x > y) + 8 * (0 >= x) + 16 * (j == k) + 32 * (j != 3) +
                         64 * (x && j) + 128 * (!j || x < 0));
}

static void assignments()
{
    assign(int_out, j);
    int_out += k, int_out *= 3, int_out -= j * 2, int_out /= 2, int_out %= 50;
    int_out |= 64, int_out &= ~k, int_out ^= k, int_out <<= 3, int_out >>= 1;
    download(int_out);
    for (int i = 0; i < N; i++)
        CHECK(int_out[i] == ((((((j[i] + k[i]) * 3 - j[i] * 2) / 2 % 50 | 64) & ~k[i]) ^ k[i]) * 8) >> 1);

    // Statements of one shape, with other operands, aliases and values.
    COMPARE(real_out, x - y);
    COMPARE(real_out, y - x);
    COMPARE(real_out, y - y);
    for (int scale = 1; scale <= 3; scale++)
        COMPARE(real_out, x * float(scale));
    assign(real_out, 2.5f);
    real_out = real_out * real_out + x;
    int_out = real_out + 0;
    download(int_out);
    CHECK(int_out[0] == 5 && int_out[N - 1] == 7);
#if __cplusplus >= 201103L
    clete_expr named = x + y;
    real_out = named * named;
    download(real_out);
    CHECK(fabs(real_out[7] - (x[7] + y[7]) * (x[7] + y[7])) < 1e-5);
#endif
}

static void extremes_and_construction()
{
    COMPARE(real_out, min(x, y) + 2 * max(x, y) + 4 * max(x - 0.5f, x - y) + min(x * 2, y * 3) + max(0.0f, x) + abs(x));
    COMPARE(int_out, min(j, k) + 32 * max(j, 9) + 1024 * abs(k - j));
    COMPARE(real_out, 3.0f);
    COMPARE(int_out, 7);
    const clvector<double> made = x + j;
    CHECK(made.size() == size_t(N) && made[30] == x[30] + 7.0f);

    clmulti_array<int, 2> grid(boost::extents[2][3]);
    grid = 4;
    const clmulti_array<int, 2> doubled = max(grid, grid) * 2;
    CHECK(doubled.shape()[0] == 2 && doubled.shape()[1] == 3 && doubled[1][2] == 8 && sum(doubled) == 48);
}

static void reductions()
{
    // Of several rounds for each work-item, the last of them cut short.
    clvector<int> many(200003);
    long total = 0;
    for (int i = 0; i < int(many.size()); i++)
        total += many[i] = i % 1000 - 400;
    upload(many);
    CHECK(sum(many) == total && sum(many == 599) == 200 && min(many + 500) == 100 && max(-abs(many) - 1) == -1);
    int products = 0;
    for (int i = 0; i < N; i++)
        products += j[i] * k[i];
    CHECK(dot(j, k) == products && min(x) == x[0] && max(y * 2.0) == 2.0 * y[N - 1]);
    CHECK(sum(clvector<float>()) == 0);
    bool is_refused = false;
    try {
        max(clvector<float>());
    } catch (const std::length_error&) {
        is_refused = true;
    }
    CHECK(is_refused);
}

static void other_types()
{
    const float4 corner = {{1, 2, 3, 4}};
    const int2 pair = {{5, 6}};
    clvector<float4> f(N, corner);
    clvector<int2> p(N, pair);
    clvector<unsigned char> bytes(N, 200);
    clvector<double> d(N);
    clvector<complex<float> > z(N, complex<float>(0, 1)); // no device has these
    upload(f), upload(p), upload(bytes), upload(d), upload(z);

    f = sqrt(f * corner) + k;
    p = p * p - 1;
    bytes += bytes;
    d = bytes / 3.0 + 1L;
    z = z * z + complex<float>(3, 0);
    download(f), download(p), download(d), download(z);
    CHECK(fabs(f[N - 1].z - (3 + k[N - 1])) < 1e-5 && p[1].x == 24 && p[1].y == 35);
    CHECK(d[9] == 49 && z[4] == complex<float>(2, 0));
}

static void broadcasting()
{
    clmulti_array<int, 1> a(boost::extents[2]);
    clmulti_array<int, 2> b(boost::extents[2][3]);
    clmulti_array<int, 3> c(boost::extents[2][3][4]);
    clmulti_array<float, 4> d(boost::extents[2][3][4][5]);
    for (int i = 0; i < 120; i++)
        a.data()[i % 2] = i % 2, b.data()[i % 6] = i % 6, c.data()[i % 24] = i % 24, d.data()[i] = 0.5f;
    upload(a), upload(b), upload(c), upload(d);

    a = a + 1;
    d += a * 10000 + b * 100 + c;
    download(d);
    for (int i = 0; i < 120; i++)
        CHECK(d.data()[i] == 0.5f + float((i / 60 + 1) * 10000 + i / 20 * 100 + i / 5));
}

int main(int argc, char**)
{
    for (int i = 0; i < N; i++) {
        x[i] = 1.8f * float(i) / N - 0.9f, y[i] = 0.3f + float(i) / 64;
        j[i] = i % 23, k[i] = i % 7 + 1;
    }
    upload(x), upload(y), upload(real_out), upload(j), upload(k), upload(int_out);
    if (argc > 1)
        real_out = x + clvector<float>(N + 1);
    operations();
    assignments();
    extremes_and_construction();
    reductions();
    other_types();
    broadcasting();
    return PASSED();
}
