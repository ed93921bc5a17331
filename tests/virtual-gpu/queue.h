/* Hardware queues. Each is a thread that runs one of the two packet processors until it is destroyed. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct queue {
    unsigned number; /* in the log; never reused within a process */
    int gpu;
    unsigned doorbell_id;
    bool is_sdma;
    char *ring;
    uint32_t ring_bytes;
    _Atomic uint64_t *write_index, *read_index, *doorbell;
    _Atomic bool destroyed;
    pthread_t thread;
};

void queues_open(void);

/* Sleeps between two polls: the longer since `since_ns`, the longer the nap. False once destroyed. */
bool queue_nap(const struct queue *queue, uint64_t since_ns);

/* False if the queue was destroyed before `end_ns`. */
bool queue_wait_until(const struct queue *queue, uint64_t end_ns);

/* Waits until the word at a GPU address, under `mask`, equals `value`, or the queue is destroyed. */
void queue_poll(const struct queue *queue, uint64_t address, uint32_t value, uint32_t mask);

/* SDMA and PM4 packets hold a 64-bit value as two unaligned words. */
static inline uint64_t word_pair(const uint32_t *words)
{
    return words[0] | (uint64_t)words[1] << 32;
}

/* How long the GPU takes at least to copy or fill. */
uint64_t transfer_ns(uint64_t bytes);

void aql_run(struct queue *queue);
void sdma_run(struct queue *queue);
void pm4_run(const struct queue *queue, uint64_t address, unsigned total_words);

int ioctl_create_queue(void *argument);
int ioctl_destroy_queue(void *argument);
