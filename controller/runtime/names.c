#include "controller/runtime/names.h"

#include "base/buf.h"
#include "base/digest.h"
#include "base/text.h"

#define HASH_LENGTH 8

char *name_slug(const char *text, size_t max)
{
    AUTO(Buf) slug = buf_make(max);
    for (bool gap = false; *text; text++) {
        char c = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
        bool kept = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
        if (kept)
            buf_printf(&slug, "%s%c", gap && slug.size > 0 ? "-" : "", c);
        gap = !kept;
    }
    return buf_steal(&slug);
}

char *name_generate(const char *parent, const char *real_name)
{
    AUTO(char) *both = format("%s/%s", parent, real_name);
    AUTO(char) *slug = name_slug(both, DNS_LABEL_MAX - HASH_LENGTH - 1);
    return format("%s-%.*s", text_or(slug, "x"), HASH_LENGTH, digest_of(DIGEST_SHA256, both).hex);
}
