#include "base/redact.h"

#include <ctype.h>

#include "base/base64.h"
#include "base/buf.h"
#include "base/text.h"

/* A shorter piece of base64 would turn up in ordinary text. */
#define FRAGMENT_LENGTH_MIN 7

void secrets_add(json_t *secrets, const json_t *value)
{
    JSON_EACH_MEMBER(key, member, value)
        secrets_add(secrets, member);
    JSON_EACH(item, value)
        secrets_add(secrets, item);

    AUTO(char) *text = json_is_number(value) ? json_print(value) : xstrdup(json_text(value));
    if (strlen(text) >= SECRET_LENGTH_MIN && !json_contains(secrets, text))
        json_array_append_new(secrets, json_string(text));
}

/* A text, and the same with its percent-encoding undone. Bytes are marked first and replaced last,
 * so that secrets which overlap are both hidden. */
typedef struct {
    const char *text;
    char *hidden;
    char *decoded;   /* NULL if it would be the same */
    size_t *origins; /* where in the text each byte of that begins, and where the last ends */
} Masking;

static void masking_done(Masking *m)
{
    free(m->hidden);
    free(m->decoded);
    free(m->origins);
}
DEFINE_AUTO_VALUE(Masking, masking_done)

/* The length of a percent escape that was cut short, or 0. */
static size_t cut_escape_length(const char *at)
{
    size_t length = *at != '%' ? 0 : isxdigit((unsigned char)at[1]) ? 2 : 1;
    return starts_with(at + length, ELLIPSIS) ? length : 0;
}

/* Encoders differ on whether a plus stands for a space, so the two are taken as one. */
static void decode(Masking *m, size_t length)
{
    m->decoded = xcalloc(length + 1, 1);
    m->origins = xcalloc(length + 1, sizeof *m->origins);
    size_t count = 0;
    for (const char *at = m->text; *at; count++) {
        bool escape =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        long byte = escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
        m->decoded[count] = (char)(byte == '+' || byte == '\0' ? ' ' : byte);
        m->origins[count] = at - m->text;
        at += escape ? 3 : 1;
        at += cut_escape_length(at);
    }
    m->origins[count] = length;
}

/* `text` is the original text, or the decoded one. */
static void hide(Masking *m, const char *text, const char *hit, size_t length)
{
    size_t start = hit - text, end = start + length;
    if (text == m->decoded) {
        start = m->origins[start];
        end = m->origins[end];
    }
    memset(m->hidden + start, true, end - start);
}

static void mark_in(Masking *m, const char *text, const char *form)
{
    size_t length = strlen(form);
    for (const char *hit = text; (hit = strstr(hit, form)); hit++)
        hide(m, text, hit, length);

    /* An Error cuts its message long before it reaches the code that knows the secrets. */
    for (const char *from = text, *cut; (cut = strstr(from, ELLIPSIS)); from = cut + 1) {
        size_t kept = MIN(length, (size_t)(cut - from));
        while (kept >= SECRET_LENGTH_MIN && strncmp(cut - kept, form, kept) != 0)
            kept--;
        if (kept >= SECRET_LENGTH_MIN)
            hide(m, text, cut - kept, kept);
    }
}

static void mark(Masking *m, const char *form)
{
    if (strlen(form) < SECRET_LENGTH_MIN)
        return;
    mark_in(m, m->text, form);
    if (m->decoded) {
        AUTO(char) *spaced = text_replace(form, "+", " ");
        mark_in(m, m->decoded, spaced);
    }
}

/* Within a longer text that is encoded as a whole, it may begin at any of a group's three bytes.
 * The characters at its ends then depend on its neighbours too. */
static void mark_with_base64(Masking *m, const char *form)
{
    mark(m, form);
    for (int shift = 0; shift < 3; shift++) {
        AUTO(char) *shifted = format("%*s%s", shift, "", form);
        size_t size = strlen(shifted), start = shift ? shift + 1 : 0, end = size * 4 / 3;
        AUTO(char) *encoded = base64_encode(shifted, size);
        if (shift == 0)
            mark(m, encoded);
        encoded[end] = '\0';
        if (end >= start + FRAGMENT_LENGTH_MIN)
            mark(m, encoded + start);
    }
}

static char *unquote(char *owned_json_string)
{
    AUTO(char) *quoted = owned_json_string;
    return xstrndup(quoted + 1, strlen(quoted) - 2);
}

/* Between single quotes, Python escapes those instead of double ones. */
static char *as_python(const json_t *string)
{
    AUTO(char) *escaped = unquote(json_print(string));
    AUTO(char) *bare = text_replace(escaped, "\\\"", "\"");
    return text_replace(bare, "'", "\\'");
}

static void mark_quoted(Masking *m, const json_t *string)
{
    char *forms[] = {
        unquote(json_print(string)),
        unquote(json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII)),
        unquote(json_print_word(string)),
        as_python(string),
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        if (!streq(forms[i], json_text(string)))
            mark_with_base64(m, forms[i]);
        free(forms[i]);
    }
}

static void mark_secret(Masking *m, const char *secret)
{
    AUTO(json_t) *string = json_string(secret); /* NULL unless it is UTF-8 */
    AUTO(char) *lines = xstrdup(secret);
    mark_with_base64(m, secret);
    if (string)
        mark_quoted(m, string);

    /* What is not UTF-8 may have been read in any character set, so its ASCII pieces must do. */
    for (char *c = lines; !string && *c; c++)
        if (!isascii(*c))
            *c = '\n';
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        mark(m, text_trim(line));
}

char *redact(const char *text, const json_t *secrets)
{
    size_t length = strlen(text);
    AUTO(Masking) m = {text, xcalloc(length, 1)};
    if (json_array_size(secrets) && strpbrk(text, "%+"))
        decode(&m, length);
    JSON_EACH(secret, secrets)
        mark_secret(&m, json_text(secret));

    AUTO(Buf) result = buf_make(BUF_UNLIMITED);
    for (size_t i = 0; i < length; i++)
        if (!m.hidden[i])
            buf_add_char(&result, text[i]);
        else if (i == 0 || !m.hidden[i - 1])
            buf_add_text(&result, MASK);
    return buf_steal(&result);
}
