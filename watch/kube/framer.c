#include "watch/kube/framer.h"

#define REST_MAX (64 * KIB)
/* A buffer that one large object has grown past this is not kept for the next. */
#define KEPT_MAX (32 * KIB)

Framer framer_make(size_t wanted_depth, void (*on_frame)(void *data, Span frame), void *data)
{
    return (Framer){wanted_depth, on_frame, data, buf_make(REST_MAX), buf_make(FRAME_MAX)};
}

void framer_done(Framer *framer)
{
    buf_done(&framer->rest);
    buf_done(&framer->frame);
}

/* Returns +1 for a bracket that opens, -1 for one that closes, and 0 for any other byte. */
static int bracket(Framer *f, char c)
{
    if (f->escaped)
        f->escaped = false;
    else if (c == '"')
        f->in_string = !f->in_string;
    else if (f->in_string)
        f->escaped = c == '\\';
    else if (c == '{' || c == '[')
        return +1;
    else if ((c == '}' || c == ']') && f->depth > 0)
        return -1;
    return 0;
}

static void emit(Framer *f)
{
    f->on_frame(f->data, f->frame.overflowed ? (Span){0} : (Span){f->frame.data, f->frame.size});
    if (f->frame.capacity > KEPT_MAX)
        buf_done(&f->frame);
    else
        buf_truncate(&f->frame, 0);
}

/* Returns how many of the bytes belong to the current frame. */
static size_t feed_frame(Framer *f, const char *bytes, size_t size)
{
    size_t used = 0;
    while (f->in_frame && used < size) {
        f->depth += bracket(f, bytes[used++]);
        f->in_frame = f->depth > f->wanted_depth;
    }
    buf_add(&f->frame, bytes, used);
    if (!f->in_frame)
        emit(f);
    return used;
}

void framer_feed(Framer *framer, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        char c = bytes[at];
        if (c == '{' && !framer->in_string && framer->depth == framer->wanted_depth)
            framer->in_frame = true;

        if (framer->in_frame) {
            at += feed_frame(framer, bytes + at, size - at);
            continue;
        }
        framer->depth += bracket(framer, c);
        if (framer->wanted_depth > 0)
            buf_add_char(&framer->rest, c);
        at++;
    }
}
