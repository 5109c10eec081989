/* What base/redact.h needs to know about services. */
#pragma once

#include "base/redact.h"

#define EVIDENCE_MAX (4 * KIB)

/* secrets_add, of only what sensitive_find finds by name or content. */
void secrets_add_sensitive(json_t *secrets, const json_t *value);
/* secrets_add, less the credentials that only say where a service is, such as DB_HOST. */
void secrets_add_credentials(json_t *secrets, const json_t *credentials);
/* All that must not be shown of an instance's or a binding's resolved spec, which may be NULL. */
void secrets_add_resolved(json_t *secrets, const json_t *resolved);

/* A copy of an object in which each string is masked, and then cut to the whole lines within its
 * last EVIDENCE_MAX bytes. */
json_t *redact_evidence(const json_t *evidence, const json_t *secrets);
