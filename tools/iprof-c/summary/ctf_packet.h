/* What the writers and the checker of our CTF traces have in common. */
#ifndef SUMMARY_CTF_PACKET_H
#define SUMMARY_CTF_PACKET_H

#include <stddef.h>
#include <stdint.h>

#define CTF_STREAM_MAGIC 0xc1fc1fc1

/* How LTTng-UST begins a packet. Sizes are in bits. */
struct __attribute__((packed)) stream_packet {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t stream_id;
    uint64_t stream_instance_id, timestamp_begin, timestamp_end, content_size, packet_size;
    uint64_t sequence_number, events_discarded;
    uint32_t cpu;
};

/* Makes a name of at most `bytes` safe inside a string of the metadata, and as the start of a visible file's
 * name. Reports take their names from events, which keep every byte. */
static inline void ctf_make_plain(char *name, size_t bytes)
{
    for (size_t i = 0; i < bytes && name[i]; i++)
        if (name[i] < ' ' || name[i] > '~' || name[i] == '"' || name[i] == '\\' || name[i] == '/' ||
            (i == 0 && name[i] == '.'))
            name[i] = '_';
}

#endif
