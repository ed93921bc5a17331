/* The modes of hip-app; the table in hip_app.c says what each does. */
#pragma once

#include "app.h"
#include "hip_kernels.h"

/* Waits for `stop`. */
uint64_t elapsed_ns(hipEvent_t start, hipEvent_t stop);

void mode_launch(unsigned n);
void mode_module(unsigned n);
void mode_reload(unsigned n);
void mode_ext(unsigned n);
void mode_cooperative(unsigned n);
void mode_graph(unsigned n);
void mode_streams(unsigned n);
void mode_gpus(unsigned n);
void mode_threads(unsigned n);

void mode_backlog(unsigned n);
void mode_backlog_then_pause(unsigned n);
void mode_large_graph(unsigned n);
void mode_crowd(unsigned n);
void mode_built_graphs(unsigned n);

void mode_copies(unsigned n);
void mode_peer(unsigned n);
void mode_allocations(unsigned n);
void mode_failed_free(unsigned n);
void mode_managed(unsigned n);
void mode_prefetched(unsigned n);
void mode_overlapped(unsigned n);

void mode_shapes(unsigned n);
void mode_symbols(unsigned n);
void mode_arrays(unsigned n);
void mode_compile(unsigned n);
void mode_capture(unsigned n);
void mode_per_thread(unsigned n);
