/* What the stand-in's driver and the kernels that it loads share. */
#ifndef STAND_IN_KERNEL_WARP_H
#define STAND_IN_KERNEL_WARP_H

enum { MOST_KERNEL_PARAMETERS = 16 };

typedef struct Dimensions {
    unsigned x, y, z;
} Dimensions;

/* Each module has one, which the driver fills before it resumes a warp. */
typedef struct RunningWarp {
    Dimensions thread, block, block_size, grid_size;
    const char *stack_begin, *stack_end;
    unsigned branches_left; /* until another warp gets a turn */
    void (*yield)(void);
    void (*barrier)(void);
    void (*exit)(void);
    unsigned long (*clock_ns)(void);
    void (*check_system_atomic)(const void *word);
} RunningWarp;

typedef struct KernelEntry {
    void (*call)(void **parameters);
    unsigned long parameter_sizes[MOST_KERNEL_PARAMETERS + 1]; /* up to the first 0 */
} KernelEntry;

#endif
