/* `lastop logs`: a running bundle's log, or what was kept of a failed one's. */

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "controller/runtime/kinds.h"
#include "controller/status/status.h"
#include "reconcilers/services/drivers/bundle/live_log.h"
#include "reconcilers/services/tenant/orders.h"

#define RETRY_INTERVAL (500 * MILLISECONDS)

typedef struct {
    Client client;
    bool follow, binding;
} Options;

static bool print_line(const char *line)
{
    terminal_print("%s", line);
    return fflush(stdout) == 0;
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
        bool is_over = is_ready(object) || is_stalled(object);
        if (orders_is_cleaning_up(object) || (!operation.running && (!o->follow || is_over)))
            return print_kept(object, error);

        *error = (Error){0};
        if (operation.running &&
            live_log_read(o->client.kube, operation.id, o->follow, print_line, error) == 0)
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
    Usage usage = {
        "lastop logs",
        "Print the masked log of the bundle that is running for an instance, or the end of the "
        "log of one that failed.",
        "NAME",
        &o.client.name,
        flags,
        "lastop logs web --follow\nlastop logs --binding db-web"};
    return client_main(&o.client, &usage, argc, argv, show);
}
