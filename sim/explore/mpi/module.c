/* MPI's default handler ends the job on any error, so no call's result needs checking. */
#include "sim/explore/mpi/module.h"

#include "base/memory.h"

#include <mpi.h>

typedef struct Sending {
    MPI_Request request;
    uint64_t *words;
} Sending;

static VECTOR(Sending) sendings;

static void open_mpi(int *rank, int *size) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

static bool all_agree(Key key) {
    uint64_t bits[] = {key.high, key.low, ~key.high, ~key.low};
    MPI_Allreduce(MPI_IN_PLACE, bits, COUNT_OF(bits), MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return !(bits[0] & bits[2]) && !(bits[1] & bits[3]);
}

/* The analyser cannot follow a request that outlives its function. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static void release_sent(void) {
    for (size_t i = sendings.count; i-- > 0;) {
        int is_sent = 0;
        MPI_Test(&sendings.items[i].request, &is_sent, MPI_STATUS_IGNORE);
        if (!is_sent)
            continue;
        free(sendings.items[i].words);
        sendings.items[i] = sendings.items[--sendings.count];
    }
}

static void send_words(int rank, const Words *message) {
    release_sent();
    Sending sending = {.words = allocate(message->count, sizeof(uint64_t))};
    memcpy(sending.words, message->items, message->count * sizeof(uint64_t));
    MPI_Isend(sending.words, (int)message->count, MPI_UINT64_T, rank, 0, MPI_COMM_WORLD,
              &sending.request);
    VECTOR_PUSH(&sendings, sending);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool receive_words(int *rank, Words *message) {
    int has_come = 0;
    int count = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Get_count(&status, MPI_UINT64_T, &count);
    while (message->capacity < (size_t)count)
        message->items = vector_grow(message->items, &message->capacity, sizeof(uint64_t));
    message->count = (size_t)count;
    *rank = status.MPI_SOURCE;
    MPI_Recv(message->items, count, MPI_UINT64_T, *rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return true;
}

static void close_mpi(void) {
    while (sendings.count)
        release_sent();
    VECTOR_FREE(&sendings);
    MPI_Finalize();
}

extern const MpiModule crosstalk_mpi_module;
const MpiModule crosstalk_mpi_module = {open_mpi, all_agree, send_words, receive_words, close_mpi};
