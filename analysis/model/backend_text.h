/* What the back ends' `advice` files say: their wording of each rule, and what else a report needs to know of
 * an API. The plugin has the texts of every back end, built or not, so that it reads any machine's runs. */
#ifndef MODEL_BACKEND_TEXT_H
#define MODEL_BACKEND_TEXT_H

struct backend_text {
    const char *backend; /* as in -b */
    const char *key;
    const char *text;
};

/* Generated. It ends with an entry of zeros. */
extern const struct backend_text backend_texts[];

/* NULL if the back end's file has no such key. */
const char *backend_text(const char *backend, const char *key);

/* The figures of a kernel's launch. */
enum kernel_figure {
    KERNEL_GRID,
    KERNEL_WORKGROUP,
    KERNEL_VGPRS,
    KERNEL_AGPRS,
    KERNEL_SGPRS,
    KERNEL_LDS,
    KERNEL_SCRATCH,
    KERNEL_FIGURES
};

/* Replaces the `terms` for them by the words of that key, if the back end has it. "-" gives NULL: its devices
 * have no such figure. */
void backend_kernel_terms(const char *backend, const char *key, const char *terms[KERNEL_FIGURES]);

#endif
