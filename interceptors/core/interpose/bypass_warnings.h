/* Warns of the ways to load a runtime that take its calls past our wrappers. */
#ifndef CORE_INTERPOSE_BYPASS_WARNINGS_H
#define CORE_INTERPOSE_BYPASS_WARNINGS_H

/* The calling thread is about to open this library with RTLD_DEEPBIND. */
void bypass_note_deep_binding(const char *path);

/* Our dlopen ends in a jump, so what it loaded is looked at later: at the thread's next use of the linker, or
 * at its end. Costs nothing in a program that uses neither RTLD_DEEPBIND nor dlmopen. */
void bypass_look_around(void);

#endif
