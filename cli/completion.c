/* Completion, for the shells' scripts and for kubectl. */

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "controller/runtime/kinds.h"

static const char *const SCRIPTS[][2] = {
    {"bash", "_lastop() {\n"
             "    mapfile -t COMPREPLY < <(\"$1\" __complete \"${COMP_WORDS[@]:1:COMP_CWORD}\" "
             "2>/dev/null | grep -v '^:')\n"
             "}\n"
             "complete -o default -F _lastop lastop"},
    {"zsh", "#compdef lastop\n"
            "_lastop() {\n"
            "    local -a found=(${(f)\"$($words[1] __complete \"${(@)words[2,CURRENT]}\" "
            "2>/dev/null | grep -v '^:')\"})\n"
            "    compadd -a found || _files\n"
            "}\n"
            "if [[ $funcstack[1] == _lastop ]]; then _lastop; else compdef _lastop lastop; fi"},
    {"fish", "complete -c lastop -a '(lastop __complete (commandline -opc)[2..] (commandline "
             "-ct)\"\" 2>/dev/null | string match -v \":*\")'"},
};

typedef struct {
    Client client;
    char **words;
    int count;        /* of the finished words */
    const char *part; /* the word that is being typed */
    json_t *offered;  /* a set */

    const Resource *names_of; /* what to ask the cluster for, if anything */
} Completion;

static void offer(Completion *c, const char *candidate)
{
    if (*candidate && starts_with(candidate, c->part) &&
        !candidate[strspn(candidate,
                          "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")])
        json_set_add(c->offered, candidate);
}

static const Flag *flag_with_value(const Usage *usage, const char *word)
{
    for (const Flag *flag = usage->flags; flag && flag->name; flag++)
        if (!flag->on && word[0] == '-' &&
            (word[1] == '-' ? streq(word + 2, flag->name)
                            : word[1] && word[1] == flag->letter && !word[2]))
            return flag;
    return NULL;
}

static const Resource *named_by(const Usage *usage, const Flag *flag)
{
    if (flag)
        return streq(flag->name, "namespace")  ? &NAMESPACE
               : streq(flag->name, "offering") ? &SERVICE_OFFERING
                                               : NULL;
    if (streq(usage->path, "lastop marketplace"))
        return &SERVICE_OFFERING;
    return list_contains("bind,deprovision,logs,service,unbind", strchr(usage->path, ' ') + 1)
               ? &SERVICE_INSTANCE
               : NULL;
}

static void complete_arguments(Completion *c, const Usage *usage)
{
    const Flag *open = flag_with_value(usage, c->words[c->count - 1]);
    if (open || c->part[0] != '-') {
        c->names_of = named_by(usage, open);
        return;
    }
    offer(c, "--help");
    for (const Flag *flag = usage->flags; flag && flag->name; flag++) {
        AUTO(char) *spelt = format("--%s", flag->name);
        offer(c, spelt);
    }
}

static void complete_command(void *data, const Usage *usage)
{
    Completion *c = data;
    AUTO(char) *path = xstrdup(usage->path);
    char *rest = path;
    strsep(&rest, " ");
    for (int i = 0; rest; i++) {
        const char *word = strsep(&rest, " ");
        if (i == c->count)
            offer(c, word);
        if (i == c->count || !streq(word, c->words[i]))
            return;
    }
    complete_arguments(c, usage);
}

static int offer_names(void *options, Error *error)
{
    Completion *c = options;
    AUTO(json_t) *items = NULL;
    if (kube_list_all(c->client.kube, (Ref){c->names_of, c->client.namespace}, &items, error) == 0)
        JSON_EACH(item, items)
            offer(c, c->names_of == &SERVICE_OFFERING ? json_text_at(item, "spec.name")
                                                      : name_of(item));
    return 0;
}

static const char *flag_value(const Completion *c, const char *flags)
{
    for (int i = 0; i + 1 < c->count; i++)
        if (list_contains(flags, c->words[i]))
            return c->words[i + 1];
    return NULL;
}

int completion_answer(const Command *commands, int count, char **words)
{
    AUTO(json_t) *offered = json_object();
    Completion c = {.words = words,
                    .count = MAX(count - 1, 0),
                    .part = count ? words[count - 1] : "",
                    .offered = offered};
    command_visit_all(commands, complete_command, &c);
    if (c.names_of) {
        c.client = (Client){flag_value(&c, "--kubeconfig"), flag_value(&c, "--context"),
                            flag_value(&c, "-n,--namespace")};
        client_run(&c.client, &(Usage){"lastop"}, offer_names);
    }

    JSON_EACH_MEMBER(candidate, member, offered)
        puts(candidate);
    puts(json_object_size(offered) > 0 ? ":4" : ":0"); /* 4: no file names */
    return EXIT_SUCCESS;
}

int command_completion(int argc, char **argv)
{
    const char *shell = NULL;
    Usage usage = {"lastop completion", "Print the completion script for bash, zsh or fish.",
                   "SHELL", &shell, .examples = "source <(lastop completion bash)"};
    int status;
    if (!command_parse(&usage, argc, argv, &status))
        return status;
    for (size_t i = 0; i < COUNT(SCRIPTS); i++)
        if (streq(shell, SCRIPTS[i][0])) {
            puts(SCRIPTS[i][1]);
            return EXIT_SUCCESS;
        }
    return command_misused(usage.path, "SHELL must be bash, zsh or fish");
}
