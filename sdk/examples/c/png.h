/* Writes an uncompressed RGB PNG, so that the examples need no image library. */
#include <stdint.h>
#include <stdio.h>

struct png {
    FILE* file;
    uint32_t crc;
};

static void png_byte(struct png* png, uint32_t byte)
{
    fputc((int)(byte & 0xff), png->file);
    png->crc ^= byte & 0xff;
    for (int bit = 0; bit < 8; bit++)
        png->crc = (png->crc >> 1) ^ (png->crc & 1 ? 0xedb88320u : 0);
}

static void png_word(struct png* png, uint32_t word)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        png_byte(png, word >> shift);
}

static void png_bytes(struct png* png, const char* bytes, int count)
{
    for (int i = 0; i < count; i++)
        png_byte(png, (unsigned char)bytes[i]);
}

static void png_chunk(struct png* png, const char* name, uint32_t size)
{
    png_word(png, size);
    png->crc = 0xffffffffu;
    png_bytes(png, name, 4);
}

/* Each row is one stored deflate block, which limits the width to 21844. Returns 0 on success. */
static int write_png(const char* path, uint32_t width, uint32_t height, const unsigned char* rgb)
{
    struct png png = {fopen(path, "wb"), 0};
    uint32_t row_size = 1 + 3 * width, adler_low = 1, adler_high = 0;
    if (!png.file)
        return -1;

    png_bytes(&png, "\x89PNG\r\n\x1a\n", 8);
    png_chunk(&png, "IHDR", 13);
    png_word(&png, width);
    png_word(&png, height);
    png_bytes(&png, "\x08\x02\0\0\0", 5);
    png_word(&png, ~png.crc);

    png_chunk(&png, "IDAT", 2 + height * (5 + row_size) + 4);
    png_bytes(&png, "\x78\x01", 2);
    for (uint32_t y = 0; y < height; y++) {
        uint32_t header[5] = {y + 1 == height, row_size, row_size >> 8, ~row_size, ~row_size >> 8};
        for (int i = 0; i < 5; i++)
            png_byte(&png, header[i]);
        for (uint32_t i = 0; i < row_size; i++) {
            uint32_t byte = i == 0 ? 0 : *rgb++; /* a row starts with its filter type */
            png_byte(&png, byte);
            adler_low = (adler_low + byte) % 65521;
            adler_high = (adler_high + adler_low) % 65521;
        }
    }
    png_word(&png, adler_high << 16 | adler_low);
    png_word(&png, ~png.crc);

    png_chunk(&png, "IEND", 0);
    png_word(&png, ~png.crc);
    return ferror(png.file) | fclose(png.file);
}
