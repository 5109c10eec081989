/* The services' flags that other parts of `lastop run` need. */
#pragma once

/* --broker-namespace, or "". Valid from a Part's `check` on. */
const char *run_broker_namespace(void);
