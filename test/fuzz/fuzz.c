#include "test/fuzz/fuzz.h"

#include <stdio.h>

#include "base/log.h"

void report_untrue(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: untrue: %s\n", file, line, condition);
    abort();
}

size_t split_parts(Span input, Span ret[static PARTS_MAX])
{
    const char *end = input.data + input.size, *at = memchr(input.data, '\n', input.size);
    if (!at)
        return 0;
    at++;
    end -= at < end && end[-1] == '\n';

    size_t count = 0, gap = strlen(PART_SEPARATOR);
    for (const char *next;
         count + 1 < PARTS_MAX && (next = memmem(at, end - at, PART_SEPARATOR, gap));
         at = next + gap)
        ret[count++] = (Span){at, next - at};
    ret[count++] = (Span){at, end - at};
    return count;
}

bool next_piece(Span *rest, Span *ret)
{
    if (rest->size == 0)
        return false;
    size_t size = MIN(rest->size, 1 + (rest->size * 7 + (uint8_t)*rest->data) % 16);
    *ret = (Span){rest->data, size};
    *rest = (Span){rest->data + size, rest->size - size};
    return true;
}

bool same_bytes(const Buf *a, const Buf *b)
{
    return a->size == b->size && memcmp(buf_text(a), buf_text(b), a->size) == 0;
}

static Part part_make(Span bytes)
{
    if (bytes.size == 0)
        return (Part){span_of(""), xstrdup("")};
    return (Part){{xmemdup(bytes.data, bytes.size), bytes.size},
                  xstrndup(bytes.data, bytes.size),
                  json_loadb(bytes.data, bytes.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)};
}

static void part_done(Part *part)
{
    if (part->bytes.size > 0)
        free((char *)part->bytes.data);
    free(part->text);
    json_decref(part->json);
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
    json_object_seed(1);
    log_set_level("error");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Span input = {(const char *)data, size}, spans[PARTS_MAX] = {0};
    if (split_parts(input, spans) == 0)
        return 0;
    const Parser *parser = PARSERS;
    while (parser->name && !span_is((Span){input.data, spans->data - input.data - 1}, parser->name))
        parser++;
    if (!parser->name)
        return 0;

    Part parts[PARTS_MAX];
    for (size_t i = 0; i < PARTS_MAX; i++)
        parts[i] = part_make(spans[i]);
    parser->run(parts);
    for (size_t i = 0; i < PARTS_MAX; i++)
        part_done(&parts[i]);
    return 0;
}
