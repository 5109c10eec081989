/* `lastop man`: the manual page, made from the commands' own help. */

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"

static void print_escaped(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++)
        if (*text == '\n')
            fputs("\n\\&", stdout);
        else if (*text == '\\' || *text == '-' || *text == '\'')
            fputs(*text == '\\' ? "\\e" : *text == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*text);
    putchar('\n');
}

static void print_flag(const Flag *flag)
{
    AUTO(char) *head = flag_synopsis(flag), *fallback = flag_default(flag);
    AUTO(char) *help = format("%s%s.", flag->help, fallback);
    fputs(".TP\n.B ", stdout);
    print_escaped(head);
    print_escaped(help);
}

static void print_command(UNUSED void *data, const Usage *usage)
{
    AUTO(char) *head = format("%s %s", usage->path, text_or(usage->operand_name, ""));
    fputs(".SS ", stdout);
    print_escaped(text_trim(head));
    print_escaped(usage->summary);
    for (const Flag *flag = usage->flags; flag && flag->name; flag++)
        print_flag(flag);
    if (usage->examples) {
        puts(".PP\n.EX");
        print_escaped(usage->examples);
        puts(".EE");
    }
}

int man_print(const Command *commands, int argc, char **argv)
{
    int status;
    Usage usage = {"lastop man", "Print the manual page.", .examples = "lastop man | man -l -"};
    if (!command_parse(&usage, argc, argv, &status))
        return status;

    puts(".TH LASTOP 1 \"\" \"lastop " LASTOP_VERSION "\"\n"
         ".SH NAME\n"
         "lastop \\- run long operations from Kubernetes, and follow them live\n"
         ".SH SYNOPSIS\n"
         ".B lastop\n.IR COMMAND \" [\" FLAGS ]\n.br\n"
         ".B kubectl lastop\n.IR COMMAND \" [\" FLAGS ]\n"
         ".SH COMMANDS");
    command_visit_all(commands, print_command, NULL);
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B KUBECONFIG\nThe kubeconfig files to merge, as for kubectl.\n"
         ".TP\n.B NO_COLOR\nIf it is set and not empty, no colour is used.\n"
         ".TP\n.BR HTTPS_PROXY \", \" HTTP_PROXY \", \" NO_PROXY\nThe proxy for peers and the API "
         "server.\n"
         ".SH EXIT STATUS\n"
         "0 for success, 1 for failure, 2 for wrong usage.\n"
         ".SH SEE ALSO\n"
         ".BR kubectl (1)");
    return EXIT_SUCCESS;
}
