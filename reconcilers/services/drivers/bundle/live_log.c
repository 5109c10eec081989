#include "reconcilers/services/drivers/bundle/live_log.h"

#include "base/text.h"
#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "reconcilers/services/drivers/bundle/sandbox.h"
#include "reconcilers/services/masking.h"

#define BUNDLE_LOG "/log?container=" BUNDLE_CONTAINER
#define LINE_MAX_BYTES (64 * KIB)
#define FOLLOW_MAX (1000 * HOURS)

typedef struct {
    Kube *kube;
    const char *operation_id;
    bool (*print)(const char *line);
    json_t *secrets;
    Buf *line;
    Error error; /* why the rest cannot be masked */
} Log;

/* The ellipsis lets `redact` find a secret that the limit has cut short. */
static bool print_line(Log *log, const char *ending)
{
    AUTO(char) *line = format("%s%s", buf_text(log->line), log->line->overflowed ? ELLIPSIS : "");
    AUTO(char) *masked = redact(line, log->secrets);
    AUTO(char) *ended = format("%s%s", masked, ending);
    buf_truncate(log->line, 0);
    return log->print(ended);
}

/* Text is masked a line at a time, because a read may end within a secret or a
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
        if (bytes[i] != '\n')
            buf_add_char(log->line, (char)(bytes[i] ?: ' '));
        else if (!print_line(log, "\n"))
            return false;
    return true;
}

static int stream_log(Log *log, bool follow, Error *error)
{
    SandboxNames names = sandbox_names(log->operation_id);
    AUTO(HttpReply) reply = {0};
    KubeCall call = {
        .ref = {&POD, names.namespace, names.name},
        .suffix = follow ? BUNDLE_LOG "&follow=true" : BUNDLE_LOG,
        .accept = "*/*",
        .timeout = follow ? FOLLOW_MAX : 0,
        .sink = print_lines,
        .sink_data = log,
    };
    int result = kube_call(log->kube, &call, &reply, error);
    if (log->error.code)
        return fail(error, log->error.code, "%s", log->error.message);
    if (result == 0)
        print_line(log, "");
    return result;
}

int live_log_read(Kube *kube, const char *operation_id, bool follow,
                  bool (*print)(const char *line), Error *error)
{
    AUTO(json_t) *secrets = NULL;
    AUTO(Buf) line = buf_make(LINE_MAX_BYTES);
    if (sandbox_secrets(kube, operation_id, &secrets, error) == 0 &&
        stream_log(&(Log){kube, operation_id, print, secrets, &line}, follow, error) == 0)
        return 0;
    if (error->status == 403)
        return fail(error, ERROR_DENIED,
                    "a running bundle's log takes the right to read pod logs in namespace %s, and "
                    "to get the Secrets there, which say what to mask; 'lastop service' shows its "
                    "steps",
                    sandbox_names(operation_id).namespace);
    return error->code == ERROR_CANCELLED ? 0 : -1;
}
