#include "convert.h"

CONVERSIONS_TO_INTEGER(uint)
