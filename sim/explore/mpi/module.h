/* MPI is behind a module, so that the tool builds and runs without it. */
#ifndef SIM_EXPLORE_MPI_MODULE_H
#define SIM_EXPLORE_MPI_MODULE_H

#include "sim/explore/ledger.h"

#define MPI_MODULE_FILE "crosstalk-mpi.so"
#define MPI_MODULE_SYMBOL "crosstalk_mpi_module"

typedef struct MpiModule {
    void (*open)(int *rank, int *size);
    /* Collective. */
    bool (*all_agree)(Key key);
    /* Neither blocks. Messages between two ranks arrive in order. */
    void (*send)(int rank, const Words *message);
    bool (*receive)(int *rank, Words *message);
    /* Every message must have been received, or be about to be. */
    void (*close)(void);
} MpiModule;

#endif
