#include "sim/serving/measures.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>

static int ascending(const void *left, const void *right) {
    double first = *(const double *)left, second = *(const double *)right;
    return COMPARE(first, second);
}

/* By nearest rank, so it is a latency that some request had. */
static double percentile(const double *sorted, size_t count, size_t percent) {
    return sorted[(count * percent + 99) / 100 - 1];
}

static Latencies summarise(double *latencies, size_t count) {
    double sum = 0;
    qsort(latencies, count, sizeof *latencies, ascending);
    for (size_t i = 0; i < count; i++)
        sum += latencies[i];
    return (Latencies){sum / (double)count, percentile(latencies, count, 50),
                       percentile(latencies, count, 90), percentile(latencies, count, 99),
                       latencies[count - 1]};
}

/* Being busy all the time is no sign of overload, since fuller batches may take more. */
static double load_of(const Server *server, const Capture *capture) {
    Server flooded = *server;
    flooded.rate = INFINITY;
    Service service = {.server = &flooded, .capture = capture};
    ServedBatch batch = {0};
    while (service_next_batch(&service, &batch))
        continue;
    double span_s = server_arrival_s(server, capture, capture->arrivals.count - 1);
    return span_s > 0 ? batch.end_s / span_s : NAN;
}

Measures measure_service(const Server *server, const Capture *capture) {
    Measures measures = {.load = load_of(server, capture)};
    double *latencies = allocate(capture->arrivals.count, sizeof *latencies);
    int64_t rows_run = 0, rows_used = 0;
    Service service = {.server = server, .capture = capture};
    for (ServedBatch batch; service_next_batch(&service, &batch);) {
        measures.batches++;
        measures.load_dependent += (size_t)batch.load_dependent;
        measures.busy_s += batch.end_s - batch.start_s;
        measures.time_s = batch.end_s;
        rows_run += batch.size;
        rows_used += batch.rows;
        for (size_t i = batch.first_request; i < service.answered; i++)
            latencies[i] = batch.end_s - server_arrival_s(server, capture, i);
    }
    measures.padding = (double)(rows_run - rows_used) / (double)rows_run;
    measures.latencies = summarise(latencies, capture->arrivals.count);
    free(latencies);
    return measures;
}
