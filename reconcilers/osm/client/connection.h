/* Where an OSM is, and how to log in to it. No error quotes a value. */
#pragma once

#include "base/json.h"

typedef struct {
    char *url;  /* up to and including "/osm" */
    char *peer; /* "host:port" */
    char *project, *user, *password;
    char *ca; /* PEM, or "" */
    bool insecure;
    bool https_assumed; /* the address has no scheme, and is not on loopback */
} OsmConnection;

void osm_connection_done(OsmConnection *connection);
DEFINE_AUTO_VALUE(OsmConnection, osm_connection_done)

OsmConnection osm_connection_copy(const OsmConnection *connection);
bool osm_connection_equal(const OsmConnection *a, const OsmConnection *b);

/* Adds to a request's error how to ask for plain HTTP, if that may be what is wrong. */
void osm_connection_advise(const OsmConnection *connection, Error *error);

/* Reads OSM Ops' connection file. The error starts with `name` and the line. */
MUST_CHECK int osm_connection_parse(const char *name, const char *text, size_t size,
                                    OsmConnection *ret, Error *error);

/* Reads a Secret's decoded data: a key for each setting, or one key with a connection file. */
MUST_CHECK int osm_connection_from_secret(const json_t *data, OsmConnection *ret, Error *error);
