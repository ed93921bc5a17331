/* A program whose kernels all come from a library. */
#include "app.h"

#include <hip/hip_runtime_api.h>

enum {
    NUMBERS = 1 << 16,
    GENERATOR_PHILOX = 404
};

/* rocrand.h pulls in C++. */
typedef struct generator *generator_t;
int rocrand_create_generator(generator_t *generator, int type);
int rocrand_generate_uniform(generator_t generator, float *numbers, size_t count);
int rocrand_destroy_generator(generator_t generator);

static void mode_uniform(unsigned n)
{
    generator_t generator;
    void *numbers;
    CHECK(hipMalloc(&numbers, NUMBERS * sizeof(float)));
    CHECK(rocrand_create_generator(&generator, GENERATOR_PHILOX));
    for (unsigned i = 0; i < n; i++)
        CHECK(rocrand_generate_uniform(generator, numbers, NUMBERS));
    CHECK(hipDeviceSynchronize());
    report_value("generated", n);
    CHECK(rocrand_destroy_generator(generator));
    CHECK(hipFree(numbers));
}

static void set_up(void)
{
    CHECK(hipInit(0));
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"uniform", mode_uniform, 5, "N batches of uniform numbers"}, {NULL}};
    return app_main(argc, argv, modes, set_up);
}
