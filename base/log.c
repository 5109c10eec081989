#include "base/log.h"

#include <stdio.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

#define VALUE_MAX (4 * KIB)

static const char *const level_names[] = {"debug", "info", "warn", "error"};
static LogLevel least_level = LOG_LEVEL_INFO;
static bool as_json;

bool log_set_level(const char *name)
{
    for (LogLevel level = 0; level < COUNT(level_names); level++)
        if (streq(name, level_names[level])) {
            least_level = level;
            return true;
        }
    return false;
}

bool log_set_encoding(const char *name)
{
    as_json = streq(name, "json");
    return as_json || streq(name, "text");
}

static void add_pair(Buf *line, const char *key, const char *value)
{
    AUTO(json_t) *string = json_clean_string(value, VALUE_MAX);
    AUTO(char) *quoted = json_print(string);
    if (as_json)
        buf_printf(line, ",\"%s\":%s", key, quoted);
    else
        buf_printf(line, " %s=%s", key, strpbrk(quoted, " =\\") ? quoted : json_text(string));
}

void log_write(LogLevel level, const char *message, ...)
{
    if (level < least_level)
        return;

    AUTO(Buf) line = buf_make(BUF_UNLIMITED);
    TimeText now = time_text_micro(clock_wall());
    if (as_json) {
        buf_printf(&line, "{\"ts\":\"%s\",\"level\":\"%s\"", now.text, level_names[level]);
        add_pair(&line, "msg", message);
    } else {
        buf_printf(&line, "%s %-5s %s", now.text, level_names[level], message);
    }

    va_list pairs;
    va_start(pairs, message);
    for (const char *key; (key = va_arg(pairs, const char *));) {
        const char *value = va_arg(pairs, const char *);
        if (!is_empty(value))
            add_pair(&line, key, value);
    }
    va_end(pairs);

    buf_add_text(&line, as_json ? "}\n" : "\n");
    fputs(buf_text(&line), stderr);
}
