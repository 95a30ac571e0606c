/* A clang.exe that runs the zig.exe beside it, which holds clang 19. */
#include <windows.h>
#include <wchar.h>

int main(void)
{
    static wchar_t bin[MAX_PATH], line[32768];
    GetModuleFileNameW(NULL, bin, MAX_PATH);
    *wcsrchr(bin, L'\\') = 0;
    const wchar_t* own = GetCommandLineW();
    const wchar_t* arguments = *own == L'"' ? wcschr(own + 1, L'"') + 1 : own + wcscspn(own, L" ");
    swprintf(line, 32768, L"\"%ls\\zig.exe\" clang \"-resource-dir=%ls\\..\\lib\\clang\\19\"%ls", bin,
             bin, arguments);

    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
    start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    PROCESS_INFORMATION zig;
    DWORD status = 127;
    if (CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &zig)) {
        WaitForSingleObject(zig.hProcess, INFINITE);
        GetExitCodeProcess(zig.hProcess, &status);
    }
    return (int)status;
}
