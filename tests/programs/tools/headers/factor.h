#pragma once
#include "nested.h"
#define FACTOR (NESTED + 1)
