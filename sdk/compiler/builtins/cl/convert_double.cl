#include "convert.h"

CONVERSIONS_TO_FLOAT(double)
