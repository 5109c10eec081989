#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/buf.h"
#include "base/text.h"

#define BAR_WIDTH 10
#define TABLE_COLUMNS_MAX 8
#define GUTTER 3

Screen terminal_screen(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || streq(text_or(getenv("TERM"), ""), "dumb"))
        return (Screen){0};
    return (Screen){size.ws_col ?: 80, size.ws_row ?: 24};
}

/* Takes the next character off `*text`, which is valid UTF-8, and returns its width. */
static int next_width(const char **text)
{
    wchar_t character = 0;
    size_t length = mbrtowc(&character, *text, MB_CUR_MAX, &(mbstate_t){0});
    *text += length <= MB_CUR_MAX ? length : 1;
    return abs(wcwidth(character));
}

static int width_of(const char *text)
{
    int width = 0;
    while (*text)
        width += next_width(&text);
    return width;
}

char *terminal_line(const char *text, int columns)
{
    AUTO(char) *line = text_clean(text, BUF_UNLIMITED);
    for (char *blank = line; (blank = strpbrk(blank, "\n\t"));)
        *blank = ' ';
    if (columns == 0 || width_of(line) <= columns)
        return TAKE(line);

    const char *end = line;
    for (const char *next = line; (columns -= next_width(&next)) > 0;)
        end = next;
    return format("%.*s…", (int)(end - line), line);
}

void terminal_print(const char *pattern, ...)
{
    AUTO(char) *text = FORMAT_ARGUMENTS(pattern);
    AUTO(char) *clean = text_clean(text, BUF_UNLIMITED);
    fputs(clean, stdout);
}

char *terminal_bar(int progress)
{
    if (progress < 0)
        return format("%*s", BAR_WIDTH + (int)strlen(" 100%"), "");
    AUTO(Buf) bar = buf_make(BUF_UNLIMITED);
    for (int cell = 1; cell <= BAR_WIDTH; cell++)
        buf_add_text(&bar, cell * 100 / BAR_WIDTH <= progress ? "█" : "░");
    return format("%s %3d%%", buf_text(&bar), MIN(progress, 100));
}

void table_add(json_t *table, const char *const *cells)
{
    json_t *row = json_array();
    for (; *cells; cells++) {
        AUTO(char) *line = terminal_line(*cells, 0);
        json_array_append_new(row, json_string(line));
    }
    json_array_append_new(table, row);
}

static const char *colour_of(const char *cell)
{
    static const char *const colours[][2] = {
        {"Succeeded", "32"},  {"Ready", "32"},  {"Failed", "31"},  {"Stalled", "31"},
        {"InProgress", "36"}, {"Queued", "33"}, {"Waiting", "33"}, {"Unknown", "33"},
    };
    for (size_t i = 0; i < COUNT(colours); i++)
        if (streq(cell, colours[i][0]) && is_empty(getenv("NO_COLOR")) && terminal_screen().rows)
            return colours[i][1];
    return NULL;
}

static void print_row(const json_t *row, const int *widths, int room)
{
    for (size_t i = 0, count = json_array_size(row); i < count && room > 0; i++) {
        AUTO(char) *cell = terminal_line(json_text(json_array_get(row, i)), room);
        const char *colour = colour_of(cell);
        if (colour)
            printf("\033[%sm%s\033[0m", colour, cell);
        else
            fputs(cell, stdout);

        room -= widths[i] + GUTTER;
        if (i + 1 < count && room > 0)
            printf("%*s", widths[i] + GUTTER - width_of(cell), "");
    }
    putchar('\n');
}

void table_print(const json_t *table, const char *indent, int columns)
{
    int widths[TABLE_COLUMNS_MAX] = {0};
    JSON_EACH(row, table)
        for (size_t i = 0; i < json_array_size(row); i++)
            widths[i] = MAX(widths[i], width_of(json_text(json_array_get(row, i))));

    JSON_EACH(row, table) {
        fputs(indent, stdout);
        print_row(row, widths, columns ? columns - (int)strlen(indent) : INT32_MAX);
    }
}
