#include "test/conformance/subjects/services.h"

#include "controller/runtime/finalizer.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/catalog/source.h"
#include "reconcilers/services/services.h"
#include "test/conformance/api_server.h"
#include "test/conformance/trial.h"

void services_add_source(const char *kind, const char *reference, json_t *owned_spec)
{
    free(api_add(json_pack("{ss ss s{ss ss} so}", "apiVersion", LASTOP_API, "kind", kind,
                           "metadata", "name", "source", "uid", "source", "spec", owned_spec)));

    json_t *offering = tree("{'apiVersion': 'lastop.dev/v1alpha1', 'kind': 'ServiceOffering',"
                            " 'metadata': {'name': 'db'},"
                            " 'spec': {'name': 'db', 'id': 'db',"
                            " 'plans': [{'name': 'small', 'id': 'small'}]}}");
    json_put(json_at(offering, "spec"), reference, tree("{'name': 'source'}"));
    set_annotation(offering, SOURCE_VERSION_ANNOTATION, "source/1");
    free(api_add(offering));
}

void services_install_instances(Manager *manager)
{
    services_install(
        manager,
        &(ServicesOptions){.instances = true, .bundle_roles = "edit", .broker_namespace = ""});
}

bool services_has_intent(const json_t *status)
{
    AUTO(char) *path = format("/api/v1/namespaces/" OPERATOR_NAMESPACE "/secrets/record-%s",
                              annotation_of(api_get(trial.path), ID_ANNOTATION));
    AUTO(json_t) *data = secret_data(api_get(path));
    AUTO(json_t) *record = json_loads(json_text_at(data, "record"), 0, NULL);
    return streq(json_text_at(record, "operation.id"), operation_in(status).id);
}
