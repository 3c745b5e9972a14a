/* Open MPI waits for a message by yielding. On busy cores each yield gives away a whole time slice,
 * while a process that sleeps is woken promptly. This takes the C library's place. */
#include <sched.h>
#include <time.h>

int sched_yield(void) {
    return nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
}
