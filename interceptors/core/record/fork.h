/* The tracer's fork handlers. */
#ifndef CORE_RECORD_FORK_H
#define CORE_RECORD_FORK_H

/* Registers them, unless that has been done. It must come before the program or a library registers its own:
 * those then run outside ours, and so may make traced calls, or wait for threads that do. */
void fork_add_handlers(void);

/* What pthread_atfork() calls. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module);

#endif
