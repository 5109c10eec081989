/* Requests to someone else's Open Service Broker. */
#pragma once

#include "controller/runtime/reconcile.h"

#define OSB_CATALOG_MAX (8 * MIB)
#define OSB_REPLY_MAX (512 * KIB)

typedef struct {
    const json_t *spec; /* of the ServiceBroker */
    Http *http;
    json_t *secret; /* its Secret's data, or NULL */
} OsbClient;

/* reconcile_claim_peer, for the broker that a ServiceBroker's spec names. */
MUST_CHECK bool osb_claim(Reconcile *r, const json_t *spec);

/* Reads its Secret. Errors go to r->error. */
MUST_CHECK int osb_open(Reconcile *r, const json_t *spec, OsbClient *ret);
void osb_done(OsbClient *client);
DEFINE_AUTO_VALUE(OsbClient, osb_done)

/* The 17 of 2.17. */
int osb_minor_version(const OsbClient *client);

typedef struct {
    int status;
    Usec retry_after;
    json_t *body;  /* NULL unless it is a JSON object */
    bool is_blank; /* there was no body at all */
} OsbReply;

void osb_reply_done(OsbReply *reply);
DEFINE_AUTO_VALUE(OsbReply, osb_reply_done)

/* `path` is what follows "/v2/", already escaped. It succeeds and fails as http_perform does. The
 * reply's `description` never holds the broker's own credentials. */
MUST_CHECK int osb_request(const OsbClient *client, const char *method, const char *path,
                           const json_t *body, OsbReply *reply, Error *error);

/* "the broker answered HTTP 422 (RequiresApp): <its description>", as a new string. */
char *osb_reply_text(const OsbReply *reply);
