#include "reconcilers/services/backend.h"

#include "base/text.h"

static const char *const action_names[] = {"provision", "update", "deprovision", "bind", "unbind"};

const char *action_name(Action action)
{
    return action_names[action];
}

Action action_of(const char *type)
{
    for (Action action = 0; action < COUNT(action_names); action++)
        if (streq(type, action_names[action]))
            return action;
    return streq(type, "rotate") ? ACTION_BIND : ACTION_UNBIND;
}

bool action_removes(Action action)
{
    return action == ACTION_DEPROVISION || action == ACTION_UNBIND;
}

void report_done(Report *report)
{
    free(report->description);
    free(report->dashboard_url);
    free(report->revision);
    free(report->cause);
    json_decref(report->steps);
    json_decref(report->handle);
    json_decref(report->credentials);
    json_decref(report->saved_state);
    json_decref(report->evidence);
}

const Backend *backend_for(const Choice *choice)
{
    return choice->broker ? &BROKER_BACKEND : &BUNDLE_BACKEND;
}

const Backend *backend_of(const json_t *instance_terms)
{
    bool is_bundle = streq(json_text_at(instance_terms, "backend"), BUNDLE_BACKEND.name);
    return is_bundle ? &BUNDLE_BACKEND : &BROKER_BACKEND;
}
