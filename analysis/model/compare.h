/* For comparison functions that go through several keys. */
#ifndef MODEL_COMPARE_H
#define MODEL_COMPARE_H

#define RETURN_IF_DIFFERENT(a, b)      \
    do {                               \
        if ((a) != (b))                \
            return (a) < (b) ? -1 : 1; \
    } while (0)

/* Takes the result of another comparison. */
#define RETURN_IF_ORDERED(comparison) \
    do {                              \
        int order_ = (comparison);    \
        if (order_)                   \
            return order_;            \
    } while (0)

#endif
