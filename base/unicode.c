#include "base/unicode.h"

#include "base/buf.h"
#include "base/text.h"

#define SUBSTITUTE 0x1a

static void add_utf8(Buf *out, uint32_t code)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int followers = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buf_add_char(out, (char)(leads[followers] | code >> 6 * followers));
    while (followers--)
        buf_add_char(out, (char)(0x80 | (code >> 6 * followers & 0x3f)));
}

static uint32_t unit_at(const uint8_t *bytes, size_t at)
{
    bool big_endian = bytes[0] == 0xfe;
    return bytes[at + !big_endian] << 8 | bytes[at + big_endian];
}

static void add_utf16(Buf *out, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t code = unit_at(bytes, at);
        if ((code & 0xfc00) == 0xd800 && at + 4 <= size &&
            (unit_at(bytes, at + 2) & 0xfc00) == 0xdc00) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(bytes, at) & 0x3ff));
        }
        add_utf8(out, code >= 0xd800 && code <= 0xdfff ? SUBSTITUTE : code);
    }
    if (size % 2)
        buf_add_char(out, SUBSTITUTE);
}

char *unicode_plain_text(const char *bytes, size_t size)
{
    AUTO(Buf) utf8 = buf_make(BUF_UNLIMITED);
    if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2)))
        add_utf16(&utf8, (const uint8_t *)bytes, size);
    else
        buf_add(&utf8, bytes, size);
    for (size_t i = 0; i < utf8.size; i++)
        if (!utf8.data[i])
            utf8.data[i] = SUBSTITUTE;

    const char *text = buf_text(&utf8), *mark = "\xef\xbb\xbf";
    AUTO(char) *lines = text_replace(text + (starts_with(text, mark) ? 3 : 0), "\r\n", "\n");
    return text_replace(lines, "\r", "\n");
}
