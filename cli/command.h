/* What every command shares: dispatch, flags, help and exit status. */
#pragma once

#include "base/error.h"
#include "base/stop.h"

#define EXIT_USAGE 2

/* `run` gets the arguments from the command's own name on, and returns the exit status. */
typedef struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} Command;

/* Runs the one that argv[1] names. `commands` ends with {0}; `path` is such as "lastop osm". */
int command_dispatch(const char *path, const Command *commands, int argc, char **argv);

/* The values of a flag that repeats, borrowed from argv. */
typedef struct {
    const char **items;
    size_t count;
} Values;

void values_done(Values *values);

/* Exactly one of `text` to `values` is set. What it points to is the default, which help shows. */
typedef struct {
    const char *name;
    const char *placeholder; /* for its value in help; NULL for a switch */
    const char *help;
    char letter;

    const char **text;
    bool *on;
    int *number; /* positive */
    Usec *duration;
    Values *values;

    const char *needs; /* a switch, such as "--wait", without which it would do nothing */
} Flag;

typedef struct {
    const char *path;
    const char *summary;
    const char *operand_name; /* of the one operand; in brackets if it may be left out */
    const char **operand;
    const Flag *flags;    /* ends with {0} */
    const char *examples; /* lines for a shell, comments included */
} Usage;

/* Reads flags as kubectl does: anywhere, as `--name value`, `--name=value` or `--switch=false`.
 * Returns false, having printed help or the mistake, if the command must exit with `ret_status`. */
MUST_CHECK bool command_parse(const Usage *usage, int argc, char **argv, int *ret_status);

/* Shows `visit` the Usage of each command and subcommand, and runs none. So a command must do
 * nothing before its command_parse. */
void command_visit_all(const Command *commands, void (*visit)(void *data, const Usage *usage),
                       void *data);

/* New strings: "-n, --namespace NAME", and " (default 30s)" or "". */
char *flag_synopsis(const Flag *flag);
char *flag_default(const Flag *flag);

/* These print to standard error and return the exit status. */
int command_misused(const char *path, const char *pattern, ...) PRINTF(2, 3);
int command_failed(const Error *error);

/* A Stop that SIGINT and SIGTERM request; a second signal ends the process. Never freed. */
Stop *command_stop_on_signals(void);
