#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/text.h"

/* Set during command_visit_all. */
static struct {
    void (*visit)(void *data, const Usage *usage);
    void *data;
} visitor;

static bool is_help(const char *argument)
{
    return streq(argument, "--help") || streq(argument, "-h");
}

int command_misused(const char *path, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    fprintf(stderr, "%s: %s\nSee '%s --help'.\n", path, message, path);
    return EXIT_USAGE;
}

int command_failed(const Error *error)
{
    AUTO(char) *message = text_clean(error->message, BUF_UNLIMITED);
    fprintf(stderr, "lastop: %s\n", message);
    return EXIT_FAILURE;
}

static void list_commands(FILE *out, const char *path, const Command *commands)
{
    fprintf(out, "Usage: %s COMMAND [FLAGS]\n\nCommands:\n", path);
    for (; commands->name; commands++)
        fprintf(out, "  %-12s %s\n", commands->name, commands->summary);
    fprintf(out, "\nSee '%s COMMAND --help' for its flags.\n", path);
}

int command_dispatch(const char *path, const Command *commands, int argc, char **argv)
{
    if (visitor.visit) {
        for (; commands->name; commands++)
            commands->run(1, argv);
        return EXIT_SUCCESS;
    }
    if (argc < 2) {
        list_commands(stderr, path, commands);
        return EXIT_USAGE;
    }
    if (is_help(argv[1]) || streq(argv[1], "help")) {
        list_commands(stdout, path, commands);
        return EXIT_SUCCESS;
    }
    for (; commands->name; commands++)
        if (streq(argv[1], commands->name))
            return commands->run(argc - 1, argv + 1);
    return command_misused(path, "unknown command '%s'", argv[1]);
}

void command_visit_all(const Command *commands, void (*visit)(void *data, const Usage *usage),
                       void *data)
{
    visitor.visit = visit;
    visitor.data = data;
    command_dispatch("", commands, 1, (char *[]){NULL, NULL});
    visitor.visit = NULL;
}

void values_done(Values *values)
{
    free(values->items);
    *values = (Values){0};
}

char *flag_default(const Flag *flag)
{
    if (flag->text && !is_empty(*flag->text))
        return format(" (default %s)", *flag->text);
    if (flag->number && *flag->number)
        return format(" (default %d)", *flag->number);
    if (flag->duration && *flag->duration)
        return format(" (default %s)", duration_text(*flag->duration).text);
    return xstrdup("");
}

char *flag_synopsis(const Flag *flag)
{
    AUTO(char) *letter = flag->letter ? format("-%c, ", flag->letter) : xstrdup("");
    return text_trim(format("%s--%s %s", letter, flag->name, text_or(flag->placeholder, "")));
}

static void print_help(const Usage *usage)
{
    bool has_flags = usage->flags && usage->flags->name;
    printf("Usage: %s%s%s%s\n\n%s\n%s", usage->path, usage->operand ? " " : "",
           text_or(usage->operand_name, ""), has_flags ? " [FLAGS]" : "", usage->summary,
           has_flags ? "\nFlags:\n" : "");
    for (const Flag *flag = usage->flags; flag && flag->name; flag++) {
        AUTO(char) *synopsis = flag_synopsis(flag), *fallback = flag_default(flag);
        printf("  %s\n      %s%s\n", synopsis, flag->help, fallback);
    }
    if (usage->examples) {
        AUTO(char) *indented = text_replace(usage->examples, "\n", "\n  ");
        printf("\nExamples:\n  %s\n", indented);
    }
}

/* Also gives the value, if it is part of the argument. */
static const Flag *find_flag(const Flag *flags, const char *argument, const char **ret_value)
{
    bool is_long = starts_with(argument, "--");
    const char *name = argument + 1 + is_long;
    size_t length = is_long ? strcspn(name, "=") : 1;
    const char *rest = name + length;
    *ret_value = *rest ? rest + (*rest == '=') : NULL;

    for (; flags && flags->name; flags++)
        if (is_long ? strlen(flags->name) == length && starts_with(name, flags->name)
                    : *name == flags->letter)
            return flags;
    return NULL;
}

static bool is_on(const Flag *flags, const char *argument)
{
    const char *unused = NULL;
    const Flag *flag = find_flag(flags, argument, &unused);
    return flag && flag->on && *flag->on;
}

/* Returns NULL, or what the value should have been. */
static const char *store(const Flag *flag, const char *value)
{
    int64_t number = 0;
    if (flag->text) {
        *flag->text = value;
    } else if (flag->values) {
        APPEND(flag->values->items, flag->values->count, value);
    } else if (flag->on) {
        if (!streq(value, "true") && !streq(value, "false"))
            return "true or false";
        *flag->on = streq(value, "true");
    } else if (flag->number) {
        if (!text_to_int(value, 1, 1000000, &number))
            return "a number from 1 to 1000000";
        *flag->number = (int)number;
    } else if (!duration_parse(value, flag->duration) || *flag->duration == 0) {
        return "a duration such as 30s or 1h30m";
    }
    return NULL;
}

static int parse(const Usage *usage, int argc, char **argv)
{
    bool flags_ended = false, has_operand = false;
    const Flag *dependent = NULL;

    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i], *value = NULL;
        if (!flags_ended && streq(argument, "--")) {
            flags_ended = true;
            continue;
        }
        if (flags_ended || argument[0] != '-' || !argument[1]) {
            if (!usage->operand || has_operand)
                return command_misused(usage->path, "unexpected argument '%s'", argument);
            *usage->operand = argument;
            has_operand = true;
            continue;
        }

        const Flag *flag = find_flag(usage->flags, argument, &value);
        if (!flag)
            return command_misused(usage->path, "unknown flag %.*s", (int)strcspn(argument, "="),
                                   argument);
        if (!value && !flag->on && i + 1 == argc)
            return command_misused(usage->path, "--%s needs a value", flag->name);
        if (!value)
            value = flag->on ? "true" : argv[++i];

        const char *wanted = store(flag, value);
        if (wanted)
            return command_misused(usage->path, "--%s takes %s, not '%s'", flag->name, wanted,
                                   value);
        if (flag->needs)
            dependent = flag;
    }

    if (dependent && !is_on(usage->flags, dependent->needs))
        return command_misused(usage->path, "--%s needs %s", dependent->name, dependent->needs);
    if (usage->operand && !*usage->operand && *usage->operand_name != '[')
        return command_misused(usage->path, "%s is missing", usage->operand_name);
    return EXIT_SUCCESS;
}

bool command_parse(const Usage *usage, int argc, char **argv, int *ret_status)
{
    *ret_status = EXIT_SUCCESS;
    if (visitor.visit) {
        visitor.visit(visitor.data, usage);
        return false;
    }
    for (int i = 1; i < argc && !streq(argv[i], "--"); i++)
        if (is_help(argv[i])) {
            print_help(usage);
            return false;
        }
    *ret_status = parse(usage, argc, argv);
    return *ret_status == EXIT_SUCCESS;
}

static Stop *signalled;

static void on_signal(UNUSED int number)
{
    int saved = errno;
    stop_request(signalled);
    errno = saved;
}

Stop *command_stop_on_signals(void)
{
    signalled = stop_new();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalled;
}
