// A global object can use the default contexts.
#include <clvector.h>

static const bool had_context = stdcpu != nullptr;
static clvector<float> numbers(16);

int main() { return !(had_context && clsizeofmem(numbers.data()) >= 16 * sizeof(float)); }
