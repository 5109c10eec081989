/* Text for a person at a terminal. Whatever came from a cluster goes through here, which leaves no
 * control character in it. */
#pragma once

#include "base/json.h"

/* The size of the terminal on standard output; 0 by 0 if that is no terminal, or a dumb one. */
typedef struct {
    int columns, rows;
} Screen;

Screen terminal_screen(void);

/* One line, of at most `columns` unless that is 0, as a new string. */
char *terminal_line(const char *text, int columns);

/* Prints text that may have several lines. */
void terminal_print(const char *pattern, ...) PRINTF(1, 2);

/* Such as "████░░░░░░  40%", or blanks as wide for NO_PROGRESS, as a new string. */
char *terminal_bar(int progress);

/* A table is an array of arrays of strings. */
#define TABLE_ADD(table, ...) table_add((table), (const char *[]){__VA_ARGS__, NULL})
void table_add(json_t *table, const char *const *cells);

/* Aligns the columns, and cuts lines to `columns` unless that is 0. On a terminal, unless NO_COLOR
 * is set, a cell that is an operation's state is coloured. */
void table_print(const json_t *table, const char *indent, int columns);
