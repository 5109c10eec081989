#include "reconcilers/services/binding/summary.h"

#include "base/text.h"

#define NAMES_MAX 5
#define SUMMARY_MAX 160

static char *instance_key_in(Span binding)
{
    return key_named_at(binding, "spec.instanceRef.name");
}

const Index BY_INSTANCE = {"instance", instance_key_in};

/* Unlike reconcile_select, a listener takes no memory for each instance. */
static void on_binding(void *instances, const Change *change)
{
    if (change->initial)
        return;
    AUTO(char) *text = object_text(change->after ?: change->before);
    AUTO(char) *key = instance_key_in(span_of(text));
    controller_wake(instances, key);
}

void summary_install(Manager *manager, Controller *instances)
{
    Cache *bindings = manager_cache(manager, &SERVICE_BINDING);
    cache_add_index(bindings, &BY_INSTANCE);
    cache_listen(bindings, on_binding, instances);
}

static json_t *bindings_of(const Reconcile *r)
{
    return cache_select_json(manager_cache(r->manager, &SERVICE_BINDING), &BY_INSTANCE, r->key);
}

char *binding_names(const Reconcile *r, bool only_running)
{
    AUTO(json_t) *bindings = bindings_of(r);
    AUTO(json_t) *sorted = json_sorted(bindings, "metadata.name", json_compare_texts);
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    size_t count = 0;
    JSON_EACH(binding, sorted) {
        bool counts = !only_running || operation_in(json_at(binding, "status")).running;
        if (counts && ++count <= NAMES_MAX)
            buf_add_item(&text, name_of(binding));
    }
    if (count > NAMES_MAX)
        buf_printf(&text, " and %zu more", count - NAMES_MAX);
    return buf_steal(&text);
}

static json_t *make_entry(const char *name, const char *type, const char *state,
                          const char *message, const char *at)
{
    AUTO(char) *summary = format("%s: %s %s: %s", name, type, state, message);
    return json_pack("{ss ss ss ss ss so}", "name", name, "type", type, "state", state, "message",
                     message, "updatedAt", at, "summary", json_clean_string(summary, SUMMARY_MAX));
}

/* NULL for a binding that has said nothing yet. */
static json_t *entry_for(const json_t *binding)
{
    const json_t *last = json_at(binding, "status.lastOperation");
    const json_t *ready = json_find(json_at(binding, "status.conditions"), "type", "Ready");
    if (last)
        return make_entry(name_of(binding), json_text_at(last, "type"), json_text_at(last, "state"),
                          json_text_at(last, "description"), json_text_at(last, "updatedAt"));
    if (ready)
        return make_entry(name_of(binding), "bind", is_stalled(binding) ? "Failed" : "Queued",
                          ready_message(binding), json_text_at(ready, "lastTransitionTime"));
    return NULL;
}

static bool is_in_progress(const json_t *entry)
{
    return streq(json_text_at(entry, "state"), "InProgress");
}

/* Timestamps are in whole seconds. Among equals the one that is shown stays. */
static bool outranks(const json_t *entry, const json_t *other, const char *shown)
{
    const char *name = json_text_at(entry, "name"), *other_name = json_text_at(other, "name");
    int order = is_in_progress(entry) - is_in_progress(other);
    order = order ?: strcmp(json_text_at(entry, "updatedAt"), json_text_at(other, "updatedAt"));
    order = order ?: streq(name, shown) - streq(other_name, shown);
    return (order ?: strcmp(other_name, name)) > 0;
}

json_t *last_binding_of(const json_t *bindings, const json_t *shown)
{
    const char *shown_name = json_text_at(shown, "name");
    bool outlives = streq(json_text_at(shown, "type"), "unbind") &&
                    streq(json_text_at(shown, "state"), "Succeeded") &&
                    !json_find(bindings, "metadata.name", shown_name);

    AUTO(json_t) *best = outlives ? json_deep_copy(shown) : NULL;
    JSON_EACH(binding, bindings) {
        AUTO(json_t) *entry = entry_for(binding);
        if (entry && (!best || outranks(entry, best, shown_name))) {
            json_decref(best);
            best = TAKE(entry);
        }
    }
    return TAKE(best);
}

void last_binding_show(Reconcile *r)
{
    AUTO(json_t) *bindings = bindings_of(r);
    json_t *status = r->status.draft;
    json_put(status, "lastBinding", last_binding_of(bindings, json_at(status, "lastBinding")));
}

int last_binding_leave(Reconcile *r)
{
    AUTO(json_t) *instance = reconcile_get(
        r, (Ref){&SERVICE_INSTANCE, r->namespace, json_text_at(r->spec, "instanceRef.name")});
    const json_t *shown = json_at(instance, "status.lastBinding");
    if (!instance || (is_in_progress(shown) && !streq(json_text_at(shown, "name"), r->name)))
        return 0;

    AUTO(Status) status = manager_open_status(r->manager, &SERVICE_INSTANCE, instance);
    json_put(status.draft, "lastBinding", entry_for(r->object));
    return status_save(&status, &r->error) < 0 && !status.gone ? -1 : 0;
}
