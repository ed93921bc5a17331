/* Which file is mapped at an address of a sampled process, and what the sampler needs from that file. */
#ifndef SAMPLE_CODE_MAP_H
#define SAMPLE_CODE_MAP_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* A program or library, shared by all processes that map it. Most are never sampled, so it is read at the
 * first need, by code_file_load(). */
struct code_file {
    char *path;
    uint64_t modified_ns;
    uint32_t number; /* from 1 */
    bool is_loaded;
    bool is_defined; /* for cpu_log.c */
    Elf *elf;        /* these two are NULL if it cannot be read */
    Dwarf_CFI *unwind_table;
    GArray *segments;           /* GElf_Phdr */
    GHashTable *python_symbols; /* GElf_Sym by name; NULL unless it holds an interpreter */
    GHashTable *unwind_rules;   /* for unwind.c, by address */
};

struct code_mapping {
    uint64_t start, end, file_offset;
    struct code_file *file;
};

/* The files of all processes. */
struct code_files;
struct code_files *code_files_new(void);
void code_files_free(struct code_files *files);

/* A process's map is an array of struct code_mapping, in order of address. */
GArray *code_map_new(void);

/* Replaces whatever was mapped there. A `path` that is no file's stands for generated code. */
void code_map_add(GArray *map, struct code_files *files, uint64_t start, uint64_t end, uint64_t file_offset,
                  const char *path);

/* Adds what /proc shows. */
void code_map_read(GArray *map, struct code_files *files, pid_t pid);

/* The file, loaded, and the address as that file has it. NULL if no code is mapped there. */
struct code_file *code_map_find(const GArray *map, uint64_t address, uint64_t *file_address);

/* What is added to the addresses in a loaded file to get those in the process. */
uint64_t code_mapping_bias(const struct code_mapping *mapping);

void code_file_load(struct code_file *file);

#endif
