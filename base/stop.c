#include "base/stop.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Stop {
    atomic_bool requested;
    int fd;
};

Stop *stop_new(void)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0) {
        perror("lastop: eventfd");
        abort();
    }
    return NEW(Stop, .fd = fd);
}

void stop_free(Stop *stop)
{
    if (stop)
        close(stop->fd);
    free(stop);
}

void stop_request(Stop *stop)
{
    if (!atomic_exchange(&stop->requested, true))
        (void)eventfd_write(stop->fd, 1);
}

bool stop_requested(const Stop *stop)
{
    return stop && atomic_load(&stop->requested);
}

int stop_fd(const Stop *stop)
{
    return stop ? stop->fd : -1;
}

bool stop_sleep(const Stop *stop, Usec duration)
{
    Usec deadline = duration == NEVER ? NEVER : clock_now() + duration;
    struct pollfd wanted = {.fd = stop_fd(stop), .events = POLLIN};
    while (!stop_requested(stop) && clock_now() < deadline)
        (void)poll(&wanted, 1, clock_poll_timeout(deadline));
    return !stop_requested(stop);
}
