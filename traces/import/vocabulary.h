/* The many spellings that trace formats have for the same few things. */
#ifndef TRACES_IMPORT_VOCABULARY_H
#define TRACES_IMPORT_VOCABULARY_H

#include "traces/workload/workload.h"

/*
 * The kind of something that is known to communicate: "nccl:_all_gather_base", "c10d::allreduce_",
 * "ncclAllReduce", "MPI_Bcast", "ncclDevKernel_SendRecv(...)". COMMUNICATION_OTHER if the name does
 * not say. It is no test of whether a kernel communicates: "reduce_kernel" gives a reduce.
 */
CommunicationKind communication_kind_of(const char *name);

typedef struct ElementType {
    const char *name; /* "f32", "bf16", "i64"; null if the type is not known */
    int bytes;        /* 0 if the type is not known */
} ElementType;

/* "Float", "torch.float32", "c10::BFloat16", "long int", "Tensor(float)", "ncclInt8", "MPI_INT". */
ElementType element_type_named(const char *spelling);
/* By the value of ncclDataType_t. */
ElementType element_type_of_nccl(int64_t number);
/* "sum", "product", "max", "min" or "average", by the value of ncclRedOp_t; else null. */
const char *reduction_of_nccl(int64_t number);

#endif
