/* Binary search by any test. */
#ifndef BASE_BISECT_H
#define BASE_BISECT_H

#include <stddef.h>

/*
 * Moves the size_t `position` up to the first index below `end` for which `holds` is false, or
 * else to `end`. `holds` is an expression in `index`, and true only for the indexes before that.
 */
#define BISECT_PAST(position, end, index, holds)                             \
    do {                                                                     \
        for (size_t bisect_end = (end); (position) < bisect_end;) {          \
            const size_t index = (position) + (bisect_end - (position)) / 2; \
            if (holds)                                                       \
                (position) = (index) + 1;                                    \
            else                                                             \
                bisect_end = (index);                                        \
        }                                                                    \
    } while (0)

#endif
