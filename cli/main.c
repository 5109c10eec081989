#include <locale.h>
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion.h"

/* As with kubectl, the common flags may come before the command. */
static void move_command_first(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += list_contains("-n,--namespace,--context,--kubeconfig,-o,--output", argv[at]) ? 2 : 1;
    if (at < argc) {
        char *command = argv[at];
        memmove(argv + 2, argv + 1, (at - 1) * sizeof *argv);
        argv[1] = command;
    }
}

static int dispatch(int argc, char **argv)
{
    static char version[] = "version";
    if (streq(path_name(argv[0]), "kubectl_complete-lastop"))
        return completion_answer(argc - 1, argv + 1);
    if (argc > 1 && streq(argv[1], "__complete"))
        return completion_answer(argc - 2, argv + 2);
    if (argc > 1 && streq(argv[1], "--version"))
        argv[1] = version;

    move_command_first(argc, argv);
    return command_dispatch("lastop", COMMANDS, argc, argv);
}

int main(int argc, char **argv)
{
    /* libarchive encodes names by the locale, and archives must not depend on the caller's. */
    setlocale(LC_CTYPE, "C.UTF-8");
    memory_tune();
    json_set_alloc_funcs(xmalloc, free);
    json_object_seed(0);

    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("lastop: cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
