#define UNITS 7
