/* Another maker's OpenCL.dll, known by its status. */
__declspec(dllexport) int clGetPlatformIDs(void) { return -4242; }
__declspec(dllexport) int clGetPlatformInfo(void) { return -4242; }
