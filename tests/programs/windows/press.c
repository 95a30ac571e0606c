/* press WORDS BUTTON [TEXT]: waits for the installer's dialog that shows WORDS, types TEXT into its
 * field, and presses BUTTON. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static HWND shown_in(HWND dialog, const char* kind, const char* words)
{
    char text[512];
    for (HWND control = NULL; (control = FindWindowExA(dialog, control, kind, NULL));)
        if (IsWindowVisible(control) && GetWindowTextA(control, text, sizeof text) && strstr(text, words))
            return control;
    return NULL;
}

int main(int argc, char** argv)
{
    for (int tries = 0; tries < 3000; tries++, Sleep(100)) {
        for (HWND dialog = NULL; (dialog = FindWindowExA(NULL, dialog, "MsiDialogCloseClass", NULL));) {
            HWND button = shown_in(dialog, "Button", argv[2]);
            if (!button || !shown_in(dialog, "Static", argv[1]))
                continue;
            if (argc > 3) {
                HWND field = FindWindowExA(dialog, NULL, "Edit", NULL);
                SendMessageA(field, WM_SETTEXT, 0, (LPARAM)argv[3]);
                SendMessageA(field, WM_KILLFOCUS, 0, 0);
            }
            return !PostMessageA(dialog, WM_COMMAND, MAKEWPARAM(0, BN_CLICKED), (LPARAM)button);
        }
    }
    fprintf(stderr, "no dialog shows \"%s\" and has the button %s\n", argv[1], argv[2]);
    return 1;
}
