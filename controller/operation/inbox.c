#include "controller/operation/inbox.h"

#include "base/thread.h"
#include "controller/status/last_operation.h"

struct Inbox {
    Mutex mutex;
    json_t *by_operation;
};

Inbox *inbox_new(void)
{
    return NEW(Inbox, MUTEX_INIT, json_object());
}

void inbox_free(Inbox *inbox)
{
    if (inbox)
        json_decref(inbox->by_operation);
    free(inbox);
}

void inbox_post(Inbox *inbox, const char *operation_id, const char *description)
{
    LOCKED(&inbox->mutex);
    if (!json_object_get(inbox->by_operation, operation_id))
        json_object_set_new(inbox->by_operation, operation_id, json_array());

    json_t *list = json_object_get(inbox->by_operation, operation_id);
    json_array_append_new(list, json_clean_string(description, DESCRIPTION_MAX));
    if (json_array_size(list) > TIMELINE_MAX)
        json_array_remove(list, 0);
}

json_t *inbox_take(Inbox *inbox, const char *operation_id)
{
    LOCKED(&inbox->mutex);
    json_t *list = json_incref(json_object_get(inbox->by_operation, operation_id));
    json_object_del(inbox->by_operation, operation_id);
    return list;
}
