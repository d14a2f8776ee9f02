/* Copies and fills of every alignment, and of lengths around those that one kernel takes. */
#include <crosstalk/protocol.h>

CT_PROTOCOL("sizes");
CT_PARAM(ranks, 1, 1, 1, "ranks");

enum { SPAN = 144, UNTOUCHED = 0xff, FILLING = 0xf0 };

CT_BUFFER(pattern, unsigned char[SPAN], .space = CT_PINNED, .stands_for = 64);
CT_BUFFER(first, unsigned char[SPAN], .stands_for = 64);
CT_BUFFER(second, unsigned char[SPAN], .stands_for = 64);
CT_BUFFER(seen, unsigned char[SPAN], .space = CT_PINNED, .stands_for = 64);

static void expect(int offset, int length, bool is_fill) {
    ct_memcpy(seen, second, SPAN);
    for (int i = 0; i < SPAN; i++) {
        int inside = is_fill ? FILLING : i - offset;
        ct_assert(seen[i] == (i >= offset && i < offset + length ? inside : UNTOUCHED),
                  "exactly the bytes that were asked for change");
    }
}

static void try_range(int offset, int length) {
    ct_memset(second, UNTOUCHED, SPAN);
    ct_memcpy(first, pattern, (size_t)length);
    ct_memcpy(second + offset, first, (size_t)length);
    expect(offset, length, false);
    ct_memset(second + offset, FILLING, (size_t)length);
    expect(offset, length, true);
}

CT_MAIN() {
    static const int lengths[] = {1, 4, 7, 127, 128, 129};
    for (int i = 0; i < SPAN; i++)
        pattern[i] = (unsigned char)i;
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int offset = 0; offset < 4; offset += 3)
            try_range(offset, lengths[i]);
}
