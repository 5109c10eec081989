#include "test/conformance/subjects/osm_nbi.h"

#include "test/conformance/ledger.h"
#include "test/conformance/trial.h"

#define INSTANCES "/osm/nslcm/v1/ns_instances"
#define OPERATIONS "/osm/nslcm/v1/ns_lcm_op_occs"
#define FUNCTIONS "/osm/nslcm/v1/vnf_instances"

/* The peer's state has an array of records for each collection, by its path. */
static json_t *records(const char *collection)
{
    if (!json_object_get(trial.peer_state, collection))
        json_object_set_new(trial.peer_state, collection, json_array());
    return json_object_get(trial.peer_state, collection);
}

static json_t *add_record(const char *collection, const char *noun, json_t *owned)
{
    json_int_t serial = json_int_at(trial.peer_state, "serial");
    json_put(trial.peer_state, "serial", json_integer(serial + 1));
    json_put(owned, "_id", json_sprintf("%s-%lld", noun, serial));
    json_put(owned, "id", json_incref(json_at(owned, "_id")));
    json_array_append_new(records(collection), owned);
    return owned;
}

static void drop_records(const char *collection, const char *field, const char *value)
{
    json_t *all = records(collection);
    for (size_t i = json_array_size(all); i-- > 0;)
        if (streq(json_text_at(json_array_get(all, i), field), value))
            json_array_remove(all, i);
}

static void drop_instance(const json_t *instance)
{
    AUTO(char) *id = xstrdup(json_text_at(instance, "_id"));
    drop_records(OPERATIONS, "nsInstanceId", id);
    drop_records(FUNCTIONS, "nsr-id-ref", id);
    drop_records(INSTANCES, "_id", id);
}

static json_t *create_instance(const json_t *request)
{
    json_t *instance = tree("{'nsd-ref': 'edge_ns', 'nsd-id': 'nsd', 'datacenter': 'vim',"
                            " 'nsState': 'NOT_INSTANTIATED',"
                            " '_admin': {'nsState': 'NOT_INSTANTIATED'}}");
    json_put_text(instance, "name", json_text_at(request, "nsName"));
    json_put_text(instance, "description", json_text_at(request, "nsDescription"));
    json_put(instance, "create-time", json_integer(clock_wall() / SECONDS));
    add_record(INSTANCES, "instance", instance);

    const json_t *member = json_array_get(json_at(request, "additionalParamsForVnf"), 0);
    const json_t *kdu = json_array_get(json_at(member, "additionalParamsForKdu"), 0);
    add_record(FUNCTIONS, "function",
               json_pack("{sO ss ss s[{ss ss sO*}]}", "nsr-id-ref", json_at(instance, "_id"),
                         "vnfd-ref", "cache_vnf", "member-vnf-index-ref", "cache", "kdur",
                         "kdu-name", "redis", "helm-chart", "redis", "additionalParams",
                         json_at(kdu, "additionalParams")));
    return instance;
}

static json_t *add_operation(const json_t *instance, const char *kind, const json_t *parameters)
{
    return add_record(OPERATIONS, "operation",
                      json_pack("{sO ss ss sI so*}", "nsInstanceId", json_at(instance, "_id"),
                                "lcmOperationType", kind, "operationState", "PROCESSING",
                                "startTime", (json_int_t)(clock_wall() / SECONDS),
                                "operationParams", json_deep_copy(parameters)));
}

static Reply accept(int status, const json_t *record)
{
    return (Reply){status, json_pack("{sO}", "id", json_at(record, "_id"))};
}

static Reply refuse(int status, const char *detail)
{
    return (Reply){status, json_pack("{ss}", "detail", detail)};
}

static bool is_deployed(const json_t *instance)
{
    return streq(json_text_at(instance, "_admin.nsState"), "INSTANTIATED");
}

static Reply operate(json_t *instance, const char *kind, const json_t *request)
{
    bool instantiates = streq(kind, "instantiate");
    if (instantiates == is_deployed(instance))
        return refuse(409, instantiates ? "it is already instantiated" : "it is not instantiated");

    /* A second termination waits for the first, and goes with the instance. */
    const json_t *first = streq(kind, "terminate")
                              ? json_find(records(OPERATIONS), "lcmOperationType", "terminate")
                              : NULL;
    json_t *operation = add_operation(instance, kind, request);
    const char *type = text_or(json_text_at(request, "primitive"), kind);
    json_put(operation, "job", json_integer(first ? json_int_at(first, "job") : job_begin(type)));
    if (instantiates) {
        json_put_text(instance, "_admin.nsState", "INSTANTIATED");
        json_put_text(instance, "nsState", "BUILDING");
    }
    return accept(202, operation);
}

/* It ends the operation, and leaves its job running. */
static Reply cancel(json_t *operation)
{
    if (!streq(json_text_at(operation, "operationState"), "PROCESSING"))
        return refuse(409, "Operation is not in STARTING, PROCESSING or ROLLING_BACK state");
    json_put(operation, "isCancelPending", json_true());
    return (Reply){202, json_object()};
}

static Reply list(const Request *request)
{
    AUTO(char) *field = xstrndup(request->query, strcspn(request->query, "="));
    json_t *found = json_array();
    JSON_EACH(record, records(request->path))
        if (!*field || streq(json_text_at(record, field), request->query + strlen(field) + 1))
            json_array_append(found, record);
    return (Reply){200, found};
}

static bool is_login(const Request *request)
{
    return streq(request->path, "/osm/admin/v1/tokens");
}

static Reply serve(const Request *request)
{
    if (is_login(request))
        return (Reply){200, tree("{'id': 'token'}")};
    if (streq(request->path, "/osm/nsd/v1/ns_descriptors/nsd"))
        return (Reply){200, json_incref(json_array_get(records("/osm/nsd/v1/ns_descriptors"), 0))};
    if (streq(request->method, "GET"))
        return list(request);
    if (streq(request->path, INSTANCES))
        return accept(201, create_instance(request->body));

    const char *collection = starts_with(request->path, INSTANCES) ? INSTANCES : OPERATIONS;
    const char *rest = request->path + strlen(collection) + 1, *verb = strchrnul(rest, '/');
    AUTO(char) *id = xstrndup(rest, verb - rest);
    json_t *record = json_find(records(collection), "_id", id);
    if (!record)
        return refuse(404, "database exception Not found any record with this filter");
    if (*verb)
        return streq(verb, "/cancel") ? cancel(record) : operate(record, verb + 1, request->body);
    if (is_deployed(record))
        return refuse(409, "it cannot be deleted because it is in 'INSTANTIATED' state");
    drop_instance(record);
    return (Reply){204};
}

static bool is_write(const Request *request)
{
    return !streq(request->method, "GET") && !is_login(request);
}

static void end_operation(json_t *operation, const char *state)
{
    json_t *instance =
        json_find(records(INSTANCES), "_id", json_text_at(operation, "nsInstanceId"));
    const char *kind = json_text_at(operation, "lcmOperationType");
    bool succeeded = streq(state, "COMPLETED");
    json_put_text(operation, "operationState", state);
    if (streq(kind, "terminate") && succeeded)
        drop_instance(instance);
    else if (!streq(kind, "action"))
        json_put_text(instance, "nsState", succeeded ? "READY" : "BROKEN");
}

static void on_tick(void)
{
    AUTO(json_t) *operations = json_copy(records(OPERATIONS));
    JSON_EACH(operation, operations) {
        if (!streq(json_text_at(operation, "operationState"), "PROCESSING") ||
            !json_find(records(INSTANCES), "_id", json_text_at(operation, "nsInstanceId")))
            continue;
        PeerJobState state = job_state(json_int_at(operation, "job"));
        if (json_bool_at(operation, "isCancelPending"))
            end_operation(operation, "FAILED_TEMP");
        else if (state != PEER_JOB_RUNNING)
            end_operation(operation, state == PEER_JOB_SUCCEEDED ? "COMPLETED" : "FAILED");
    }
}

const Peer OSM_NBI = {serve, is_write, .on_tick = on_tick};

void osm_open_empty(void)
{
    json_array_append_new(records("/osm/admin/v1/vim_accounts"),
                          tree("{'_id': 'vim', 'name': 'lab'}"));
    json_array_append_new(
        records("/osm/nsd/v1/ns_descriptors"),
        tree("{'_id': 'nsd', 'id': 'edge_ns',"
             " 'df': [{'vnf-profile': [{'id': 'cache', 'vnfd-id': 'cache_vnf'}]}]}"));
    json_array_append_new(records("/osm/vnfpkgm/v1/vnf_packages"),
                          tree("{'_id': 'vnfd', 'id': 'cache_vnf',"
                               " 'kdu': [{'name': 'redis', 'helm-chart': 'redis'}]}"));
}

void osm_open_deployed(void)
{
    osm_open_empty();
    AUTO(json_t) *request = tree("{'nsName': 'edge', 'nsDescription': '[lastop " OSM_OWNER "]'}");
    json_t *instance = create_instance(request);
    json_put_text(instance, "_admin.nsState", "INSTANTIATED");
    end_operation(add_operation(instance, "instantiate", request), "COMPLETED");
}

bool osm_has_intent(const json_t *status)
{
    return streq(json_text_at(status, "request.type"), trial.subject->type);
}
