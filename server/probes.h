/* What the kubelet and Prometheus ask. The routes' data is the Manager. */
#pragma once

#include "server/http/server.h"

extern const Route PROBE_ROUTES[];   /* /healthz and /readyz */
extern const Route METRICS_ROUTES[]; /* /metrics */
