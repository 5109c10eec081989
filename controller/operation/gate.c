#include "controller/operation/gate.h"

#include "controller/operation/operation.h"

bool gate_is_suspended(Status *status, const char *what)
{
    if (!json_bool_at(status->object, "spec.suspend"))
        return false;
    AUTO(char) *message = format("spec.suspend holds %s back", what);
    status_mark(status, HEALTH_RECONCILING, "Suspended", message);
    return true;
}

Usec gate_delay(Status *status)
{
    Usec not_before = json_time_at(status->object, "spec.notBefore", 0);
    Usec delay = not_before - clock_wall();
    if (delay <= 0)
        return 0;
    AUTO(char) *description = format("waiting until %s", time_text(not_before).text);
    operation_queue(status, "Scheduled", description);
    return delay;
}

Usec gate_deadline(Status *status)
{
    Usec timeout = 0;
    if (!json_at(status->draft, "deadline") && !json_bool_at(status->object, "spec.suspend") &&
        duration_parse(json_text_at(status->object, "spec.timeout"), &timeout))
        json_put_text(status->draft, "deadline",
                      time_text(clock_wall() + timeout + SECONDS - 1).text);
    return json_time_at(status->draft, "deadline", 0);
}
