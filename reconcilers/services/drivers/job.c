#include "reconcilers/services/drivers/job.h"

#include "base/text.h"

static const char *const action_names[] = {"provision", "update", "deprovision", "bind", "unbind"};

const char *action_name(Action action)
{
    return action_names[action];
}

bool action_of(const Resource *resource, const char *type, Action *ret)
{
    static const struct {
        const Resource *resource;
        const char *type;
        Action action;
    } types[] = {
        {&SERVICE_INSTANCE, "provision", ACTION_PROVISION},
        {&SERVICE_INSTANCE, "update", ACTION_UPDATE},
        {&SERVICE_INSTANCE, "deprovision", ACTION_DEPROVISION},
        {&SERVICE_BINDING, "bind", ACTION_BIND},
        {&SERVICE_BINDING, "rotate", ACTION_BIND},
        {&SERVICE_BINDING, "revoke", ACTION_UNBIND},
        {&SERVICE_BINDING, "unbind", ACTION_UNBIND},
    };
    for (size_t i = 0; i < COUNT(types); i++)
        if (resource == types[i].resource && streq(type, types[i].type)) {
            *ret = types[i].action;
            return true;
        }
    return false;
}

bool action_removes(Action action)
{
    return action == ACTION_DEPROVISION || action == ACTION_UNBIND;
}

void job_done(Job *job)
{
    Outputs *outputs = &job->outputs;
    free(outputs->dashboard_url);
    free(outputs->revision);
    free(outputs->cause);
    json_decref(outputs->credentials);
    json_decref(outputs->saved_state);
    json_decref(outputs->evidence);
}
