// Prices a million call options with CLETE. Each assignment becomes one kernel, on a GPU if there
// is one and on the CPU otherwise.
//
//   c++ options.cpp $(pkg-config --cflags --libs stdcl) -o options && ./options

#define __CLVECTOR_FULLAUTO
#include <clvector.h>

static double normal(double x) { return 0.5 * erfc(-x / sqrt(2.0)); }

int main()
{
    const size_t n = 1 << 20;
    const float rate = 0.03f, sigma = 0.25f, strike = 100.0f;
    clvector<float> spot(n), years(n), price(n);
    for (size_t i = 0; i < n; i++) {
        spot[i] = 50.0f + float(i % 1000) / 10.0f;
        years[i] = 0.25f + float(i % 37) / 10.0f;
    }

    // These only name expressions; nothing is computed until the assignment. The normal
    // distribution is approximated by a tanh.
    clete_expr spread = sigma * sqrt(years);
    clete_expr d1 = (log(spot / strike) + (rate + 0.5f * sigma * sigma) * years) / spread;
    clete_expr d2 = d1 - spread;
    price = spot * 0.5f * (1.0f + tanh(0.79788456f * d1 * (1.0f + 0.044715f * d1 * d1))) -
            strike * exp(-rate * years) * 0.5f *
                (1.0f + tanh(0.79788456f * d2 * (1.0f + 0.044715f * d2 * d2)));

    size_t right = 0;
    for (size_t i = 0; i < n; i++) {
        const double s = sigma * sqrt(years[i]);
        const double d = (log(spot[i] / strike) + rate * years[i]) / s + s / 2;
        const double exact = spot[i] * normal(d) - strike * exp(-rate * years[i]) * normal(d - s);
        right += fabs(price[i] - exact) < 0.05;
    }
    cout << right << " of " << n << " prices are right." << endl;
    return right == n ? 0 : 1;
}
