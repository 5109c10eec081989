/* Carries jobs out through someone else's broker. Every request may be repeated: the broker API
 * answers a repeat of a running or finished request as it answered the first. */
#pragma once

#include "reconcilers/services/drivers/job.h"

extern const Backend BROKER_BACKEND;
