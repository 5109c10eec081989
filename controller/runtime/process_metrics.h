#pragma once

/* Brings Prometheus' usual process_* metrics up to date. */
void process_metrics_update(void);
