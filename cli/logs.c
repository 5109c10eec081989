/* `lastop logs`: a running bundle's log, or what was kept of a failed one's. */

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "controller/operation.h"
#include "reconcilers/services/pod/sandbox.h"
#include "reconcilers/services/services.h"

#define LINE_MAX_BYTES (64 * KIB)
#define FOLLOW_MAX (1000 * HOURS)
#define RETRY_INTERVAL (500 * MILLISECONDS)

typedef struct {
    Client client;
    bool follow, binding;
} Options;

/* Text is cleaned a line at a time, because a read may end within a character. */
static bool print_lines(void *data, const char *bytes, size_t size)
{
    Buf *line = data;
    for (size_t i = 0; i < size; i++) {
        buf_add_char(line, (char)(bytes[i] ?: ' '));
        if (bytes[i] == '\n' || line->size == LINE_MAX_BYTES) {
            terminal_print("%s", buf_text(line));
            buf_truncate(line, 0);
        }
    }
    return fflush(stdout) == 0;
}

static int print_live(const Options *o, const char *operation_id, Error *error)
{
    SandboxNames names = sandbox_names(operation_id);
    AUTO(Buf) line = buf_make(LINE_MAX_BYTES);
    AUTO(HttpReply) reply = {0};
    KubeCall call = {
        .ref = {&POD, names.namespace, names.name},
        .suffix = o->follow ? "/log?follow=true" : "/log",
        .accept = "*/*",
        .timeout = o->follow ? FOLLOW_MAX : 0,
        .sink = print_lines,
        .sink_data = &line,
    };
    int result = kube_call(o->client.kube, &call, &reply, error);
    terminal_print("%s", buf_text(&line));

    if (result < 0 && error->status == 403)
        return fail(
            error, ERROR_DENIED,
            "a running bundle's log is not masked, so it takes the right to read pod logs in "
            "namespace %s; 'lastop service' shows its steps",
            names.namespace);
    return error->code == ERROR_CANCELLED ? 0 : result;
}

static int print_kept(const json_t *object, Error *error)
{
    const json_t *failure = json_at(object, "status.failure");
    const char *log =
        text_or(json_text_at(failure, "logTail"), json_text_at(failure, "terminationMessage"));
    if (!*log)
        return fail(error, ERROR_NOT_FOUND,
                    "%s has no running bundle and no log of a failed one: %s", name_of(object),
                    ready_message(object));
    terminal_print("%s\n", log);
    return 0;
}

static int show(void *options, Error *error)
{
    const Options *o = options;
    Ref ref = {o->binding ? &SERVICE_BINDING : &SERVICE_INSTANCE, o->client.namespace,
               o->client.name};
    do {
        AUTO(json_t) *object = NULL;
        if (kube_get(o->client.kube, ref, &object, error) < 0)
            return -1;
        Operation operation = operation_in(json_at(object, "status"));
        if (!operation.running && (!o->follow || is_ready(object) || is_stalled(object)))
            return print_kept(object, error);

        *error = (Error){0};
        if (operation.running && print_live(o, operation.id, error) == 0)
            return 0;
        if (error->code && error->code != ERROR_NOT_FOUND && error->code != ERROR_INVALID)
            return -1;
        if (!o->follow)
            return fail(error, ERROR_NOT_FOUND, "%s has no running pod: %s", ref.name,
                        operation.description);
    } while (stop_sleep(o->client.stop, RETRY_INTERVAL));
    return 0;
}

int command_logs(int argc, char **argv)
{
    Options o = {0};
    const Flag flags[] = {
        {"follow", NULL, "Wait for the pod, and print until it ends", 'f', .on = &o.follow},
        {"binding", NULL, "NAME is a binding, not an instance", .on = &o.binding},
        CLUSTER_FLAGS(o.client),
        {0},
    };
    Usage usage = {"lastop logs",
                   "Print the log of the bundle that is running for an instance, or the end of the "
                   "log of one that failed.",
                   "NAME",
                   &o.client.name,
                   flags,
                   "lastop logs web --follow\nlastop logs --binding db-web"};
    int status;
    return command_parse(&usage, argc, argv, &status) ? client_run(&o.client, &usage, show)
                                                      : status;
}
