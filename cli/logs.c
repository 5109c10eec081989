/* `lastop logs`: a running bundle's log, or what was kept of a failed one's. */

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/terminal.h"
#include "controller/status/last_operation.h"
#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "reconcilers/services/drivers/bundle/sandbox.h"
#include "reconcilers/services/masking.h"
#include "reconcilers/services/services.h"

#define BUNDLE_LOG "/log?container=" BUNDLE_CONTAINER
#define LINE_MAX_BYTES (64 * KIB)
#define FOLLOW_MAX (1000 * HOURS)
#define RETRY_INTERVAL (500 * MILLISECONDS)

typedef struct {
    Client client;
    bool follow, binding;
} Options;

/* A running bundle's log on its way to the terminal. */
typedef struct {
    Kube *kube;
    const char *operation_id;
    json_t *secrets;
    Buf line;
    Error error; /* why the rest cannot be masked */
} Log;

static void log_done(Log *log)
{
    json_decref(log->secrets);
    buf_done(&log->line);
}
DEFINE_AUTO_VALUE(Log, log_done)

/* The ellipsis lets `redact` find a secret that the limit has cut short. */
static void print_line(Log *log, const char *ending)
{
    AUTO(char) *line = format("%s%s", buf_text(&log->line), log->line.overflowed ? ELLIPSIS : "");
    AUTO(char) *masked = redact(line, log->secrets);
    terminal_print("%s%s", masked, ending);
    buf_truncate(&log->line, 0);
}

/* Text is masked and cleaned a line at a time, because a read may end within a secret or a
 * character. The playbook may have stored credentials since the last read. */
static bool print_lines(void *data, const char *bytes, size_t size)
{
    Log *log = data;
    AUTO(json_t) *credentials = NULL;
    Error error;
    if (sandbox_credentials(log->kube, log->operation_id, &credentials, &error) < 0) {
        error_set(&log->error, ERROR_FAILED, "cannot mask the log: %s", error.message);
        return false;
    }
    secrets_add_credentials(log->secrets, credentials);

    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '\n')
            print_line(log, "\n");
        else
            buf_add_char(&log->line, (char)(bytes[i] ?: ' '));
    return fflush(stdout) == 0;
}

static int stream_log(const Options *o, Log *log, Error *error)
{
    SandboxNames names = sandbox_names(log->operation_id);
    AUTO(HttpReply) reply = {0};
    KubeCall call = {
        .ref = {&POD, names.namespace, names.name},
        .suffix = o->follow ? BUNDLE_LOG "&follow=true" : BUNDLE_LOG,
        .accept = "*/*",
        .timeout = o->follow ? FOLLOW_MAX : 0,
        .sink = print_lines,
        .sink_data = log,
    };
    int result = kube_call(o->client.kube, &call, &reply, error);
    if (log->error.code)
        return fail(error, log->error.code, "%s", log->error.message);
    if (result == 0)
        print_line(log, "");
    return result;
}

static int print_live(const Options *o, const char *operation_id, Error *error)
{
    AUTO(Log) log = {o->client.kube, operation_id, .line = buf_make(LINE_MAX_BYTES)};
    if (sandbox_secrets(log.kube, operation_id, &log.secrets, error) == 0 &&
        stream_log(o, &log, error) == 0)
        return 0;
    if (error->status == 403)
        return fail(error, ERROR_DENIED,
                    "a running bundle's log takes the right to read pod logs in namespace %s, and "
                    "to get the Secrets there, which say what to mask; 'lastop service' shows its "
                    "steps",
                    sandbox_names(operation_id).namespace);
    return error->code == ERROR_CANCELLED ? 0 : -1;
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
        if (is_cleaning_up(object) || (!operation.running && (!o->follow || is_over)))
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
    Usage usage = {
        "lastop logs",
        "Print the masked log of the bundle that is running for an instance, or the end of the "
        "log of one that failed.",
        "NAME",
        &o.client.name,
        flags,
        "lastop logs web --follow\nlastop logs --binding db-web"};
    int status;
    return command_parse(&usage, argc, argv, &status) ? client_run(&o.client, &usage, show)
                                                      : status;
}
