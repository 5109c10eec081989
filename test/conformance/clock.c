#include "test/conformance/clock.h"

#include "base/random.h"
#include "test/conformance/trial.h"
#include "test/conformance/wrap.h"

#define UPTIME_AT_RESET (1 * HOURS)
#define WALL_AT_RESET (1800000000 * SECONDS)

static Usec elapsed;

void clock_reset(void)
{
    elapsed = 0;
}

void clock_advance(Usec duration)
{
    elapsed += duration;
}

Usec clock_elapsed(void)
{
    return elapsed;
}

WRAP(clock_now);
Usec __wrap_clock_now(void)
{
    return UPTIME_AT_RESET + elapsed;
}

WRAP(clock_wall);
Usec __wrap_clock_wall(void)
{
    return WALL_AT_RESET + elapsed;
}

WRAP(random_jitter);
Usec __wrap_random_jitter(Usec duration, UNUSED int percent)
{
    return duration;
}

WRAP(stop_sleep);
bool __wrap_stop_sleep(UNUSED const Stop *stop, UNUSED Usec duration)
{
    return trial.subject->program->sleep();
}
