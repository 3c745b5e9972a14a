/* Requests to stop: Ctrl-C, a scheduler's SIGTERM, a lost terminal. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

/* From now on such a signal is only recorded. Another Ctrl-C, a second or more after the first
 * signal, ends the process at once. */
void signals_catch(void);

/* The first signal that came to this process, or 0. */
int signals_received(void);

/* The same of any rank. Every rank calls it. */
int signals_agree(void);

#endif
