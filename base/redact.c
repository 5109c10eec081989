#include "base/redact.h"

#include "base/base64.h"
#include "base/buf.h"
#include "base/text.h"
#include "base/url.h"

void secrets_add(json_t *secrets, const json_t *value)
{
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)value, key, member)
        secrets_add(secrets, member);
    JSON_EACH(item, value)
        secrets_add(secrets, item);

    AUTO(char) *text = json_is_number(value) ? json_print(value) : xstrdup(json_text(value));
    if (strlen(text) >= SECRET_LENGTH_MIN && !json_contains(secrets, text))
        json_array_append_new(secrets, json_string(text));
}

/* Bytes are marked first and replaced last, so that secrets which overlap are both hidden. */
static void mark(const char *text, char *hidden, const char *form)
{
    size_t length = strlen(form);
    if (length >= SECRET_LENGTH_MIN)
        for (const char *hit = text; (hit = strstr(hit, form)); hit++)
            memset(hidden + (hit - text), true, length);
}

static void mark_unquoted(const char *text, char *hidden, char *owned_json_string)
{
    AUTO(char) *quoted = owned_json_string;
    quoted[strlen(quoted) - 1] = '\0';
    mark(text, hidden, quoted + 1);
}

/* Between single quotes, Python escapes those instead of double ones. */
static void mark_python(const char *text, char *hidden, const json_t *secret)
{
    AUTO(char) *quoted = json_print(secret);
    quoted[strlen(quoted) - 1] = '\0';
    AUTO(char) *bare = text_replace(quoted + 1, "\\\"", "\"");
    AUTO(char) *form = text_replace(bare, "'", "\\'");
    mark(text, hidden, form);
}

static void mark_forms(const char *text, char *hidden, const json_t *secret)
{
    const char *plain = json_text(secret);
    AUTO(char) *escaped = url_escape(plain);
    AUTO(char) *encoded = base64_encode(plain, strlen(plain));
    AUTO(char) *lines = xstrdup(plain);

    mark(text, hidden, plain);
    mark(text, hidden, escaped);
    mark(text, hidden, encoded);
    mark_unquoted(text, hidden, json_print(secret));
    mark_unquoted(text, hidden, json_dumps(secret, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
    mark_unquoted(text, hidden, json_print_word(secret));
    mark_python(text, hidden, secret);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        mark(text, hidden, text_trim(line));
}

char *redact(const char *text, const json_t *secrets)
{
    size_t length = strlen(text);
    AUTO(char) *hidden = xcalloc(length, 1);
    JSON_EACH(secret, secrets)
        mark_forms(text, hidden, secret);

    AUTO(Buf) result = buf_make(BUF_UNLIMITED);
    for (size_t i = 0; i < length; i++)
        if (!hidden[i])
            buf_add_char(&result, text[i]);
        else if (i == 0 || !hidden[i - 1])
            buf_add_text(&result, MASK);
    return buf_steal(&result);
}
