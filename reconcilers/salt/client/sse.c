#include "reconcilers/salt/client/sse.h"

#include "base/text.h"

static void end_line(Sse *sse)
{
    AUTO(char) *tag = TAKE(sse->wanted_tag);
    bool whole = !sse->line.overflowed;
    char *line = sse->line.data;

    if (tag && !whole) {
        sse->on_event(sse->data, tag, (Span){0});
    } else if (tag && line && starts_with(line, "data:")) {
        sse->on_event(sse->data, tag, span_of(text_trim(line + strlen("data:"))));
    } else if (whole && line && starts_with(line, "tag:")) {
        const char *next = text_trim(line + strlen("tag:"));
        if (sse->wants(sse->data, next))
            sse->wanted_tag = xstrdup(next);
    }

    if (tag)
        buf_done(&sse->line);
    buf_truncate(&sse->line, 0);
}

void sse_feed(Sse *sse, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        sse->line.max = sse->wanted_tag ? SSE_EVENT_MAX : SSE_TAG_MAX;
        buf_add(&sse->line, bytes, (newline ?: end) - bytes);
        if (!newline)
            break;
        end_line(sse);
        bytes = newline + 1;
    }
}

void sse_done(Sse *sse)
{
    free(TAKE(sse->wanted_tag));
    buf_done(&sse->line);
}
