#include "reconcilers/salt/job/censor.h"

#include "base/buf.h"
#include "base/redact.h"
#include "base/text.h"

/* Secrets are masked before anything is cut, since a part of one would not be recognised. */
static char *masked(Censor censor, const char *text)
{
    return censor.withhold ? xstrdup(WITHHELD) : redact(text, censor.secrets);
}

static char *one_line(const char *text)
{
    AUTO(char) *copy = xstrdup(text);
    AUTO(Buf) line = buf_make(BUF_UNLIMITED);
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\r\n"));)
        if (*word) {
            buf_add_text(&line, line.size ? " " : "");
            buf_add_text(&line, word);
        }
    return buf_steal(&line);
}

static char *head(const char *text, size_t max)
{
    AUTO(char) *line = one_line(text);
    return text_clean(line, max);
}

char *censor_quote(Censor censor, const char *text, size_t max)
{
    AUTO(char) *safe = masked(censor, text);
    return head(safe, max);
}

char *censor_tail(Censor censor, const char *text, size_t max)
{
    AUTO(char) *safe = masked(censor, text);
    AUTO(char) *line = one_line(safe);
    const char *tail = line + strlen(line) - MIN(strlen(line), max);
    while ((*tail & 0xC0) == 0x80)
        tail++;
    return format("%s%s", tail > line ? ELLIPSIS : "", tail);
}

/* It follows the indented frames of the last traceback, and may have several lines. */
static const char *exception_in(const char *text)
{
    for (const char *next; (next = strstr(text, TRACEBACK));)
        text = next + strlen(TRACEBACK);
    while (*text == '\n' && (text[1] == ' ' || text[1] == '\n'))
        text = strchrnul(text + 1, '\n');
    return text;
}

char *censor_error(Censor censor, const char *text, size_t max)
{
    AUTO(char) *safe = masked(censor, text);
    char *traceback = strstr(safe, TRACEBACK);
    if (!traceback)
        return head(safe, max);

    AUTO(char) *exception = head(exception_in(traceback), max * 2 / 3);
    *traceback = '\0';
    AUTO(char) *preface = head(safe, max / 3);
    return format("%s%s%s", preface, *preface ? " " : "", exception);
}
