#include <windows.h>

int main(void)
{
    FARPROC run = GetProcAddress(LoadLibraryA("late.dll"), "main");
    return run ? (int)run() : 3;
}
